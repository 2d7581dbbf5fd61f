package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrimaryTest {
    private final Node primary = Node.ours();
    private final Node replica = Node.ours();

    @AfterEach
    void close() {
        replica.close();
        primary.close();
    }

    @Test
    void waitCountsOnlyReplicasThatHaveTheWrite() {
        primary.run("SET a 1");
        assertThat(primary.run("WAIT 1 10")).isEqualTo(":0");
        replica.follow(primary);
        assertThat(primary.run("WAIT 1 0")).isEqualTo(":1");
        replica.run("CLIENT PAUSE 100000 WRITE");
        primary.run("SET a 2");
        assertThat(primary.run("WAIT 1 50")).isEqualTo(":0");
        replica.run("CLIENT UNPAUSE");
        assertThat(primary.run("WAIT 1 0")).isEqualTo(":1");
        assertThat(replica.run("GET a")).isEqualTo("\"2\"");
        assertThat(replica.run("WAIT 0 0")).startsWith("-ERR WAIT cannot be used with replica");
    }

    @Test
    void waitAofCountsOnlyLogsOnDisk(@TempDir Path ownFolder, @TempDir Path otherFolder) {
        assertThat(primary.run("WAITAOF 1 0 0")).contains("appendonly is disabled");
        try (var logging = new Node(CinnabarServer.builder().dir(ownFolder));
                var standby = new Node(CinnabarServer.builder().dir(otherFolder))) {
            replica.follow(logging);
            logging.run("SET a 1");
            assertThat(logging.run("WAITAOF 1 0 0")).isEqualTo("[:1, :0]");
            assertThat(logging.run("WAITAOF 1 1 50")).isEqualTo("[:1, :0]");
            standby.follow(logging);
            logging.run("SET a 2");
            assertThat(logging.run("WAITAOF 1 1 0")).isEqualTo("[:1, :1]");
        }
    }

    @Test
    void theLogAndTheReplicasEachGetOnlyWhatIsTheirs(@TempDir Path folder) {
        var builder = CinnabarServer.builder().dir(folder).option("save", "");
        try (var logging = new Node(builder);
                var subscriber = new RespClient(replica.port)) {
            replica.follow(logging);
            subscriber.run("SUBSCRIBE news");
            logging.run("PUBLISH news hello");
            assertThat(subscriber.read().texts()).containsExactly("message", "news", "hello");
            logging.client.call(
                    "EVAL",
                    "redis.set_repl(redis.REPL_AOF) redis.call('SET', 'logged', 1)"
                            + " redis.set_repl(redis.REPL_REPLICA) redis.call('SET', 'replicated', 1)",
                    0);
            replica.catchUpWith(logging);
            assertThat(replica.run("KEYS *")).isEqualTo("[\"replicated\"]");
            replica.run("REPLICAOF NO ONE");
        }
        assertThat(folder)
                .isDirectoryRecursivelyContaining(file -> file.toString().endsWith(".incr.aof")
                        && !contentOf(file.toFile(), "ISO-8859-1").contains("PUBLISH"));
        try (var again = new Node(builder)) {
            assertThat(again.run("KEYS *")).isEqualTo("[\"logged\"]");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"NONE", "AOF", "REPLICA"})
    void aScriptCannotHideThatSomethingHasExpired(String audience, @TempDir Path folder) {
        var clock = new ManualClock();
        var builder = CinnabarServer.builder()
                .dir(folder)
                .clock(clock)
                .option("save", "")
                .option("enable-debug-command", "yes");
        try (var logging = new Node(builder)) {
            replica.follow(logging);
            logging.run("DEBUG SET-ACTIVE-EXPIRE 0");
            logging.run("SET n 5 EX 100");
            logging.run("HSET h n 5 other 1");
            logging.run("HEXPIRE h 100 FIELDS 1 n");
            clock.advance(Duration.ofSeconds(101));
            String script = "redis.set_repl(redis.REPL_%s) redis.call('GET', 'n') redis.call('HGET', 'h', 'n')";
            logging.client.call("EVAL", script.formatted(audience), 0);
            logging.run("INCR n");
            logging.run("HINCRBY h n 1");
            replica.catchUpWith(logging);
            assertThat(List.of(replica.run("GET n"), replica.run("HGET h n"))).containsOnly("\"1\"");
        }
        try (var again = new Node(builder)) {
            assertThat(List.of(again.run("GET n"), again.run("HGET h n"))).containsOnly("\"1\"");
        }
    }

    @Test
    void tooFewReplicasStopWritesButNotReads() {
        primary.set("min-replicas-to-write 1");
        assertThat(primary.run("SET a 1")).startsWith("-NOREPLICAS");
        assertThat(primary.run("EVAL return(redis.call('SET','a',1)) 0")).startsWith("-NOREPLICAS");
        assertThat(primary.run("GET a")).isEqualTo("nil");
        replica.follow(primary);
        assertThat(primary.run("SET a 1")).isEqualTo("+OK");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReplicaThatDoesNotReadIsDroppedAtItsLimit(boolean duringItsSnapshot) {
        primary.client.call(
                "CONFIG",
                "SET",
                "client-output-buffer-limit",
                "replica 2mb 0 0",
                "repl-backlog-size",
                "1mb",
                "rdbcompression",
                "no");
        String value = "x".repeat(500_000);
        for (int i = 0; duringItsSnapshot && i < 40; i++) {
            primary.client.call("SET", "key" + i, value);
        }
        try (var stuck = new RespClient(primary.port)) {
            stuck.run(duringItsSnapshot ? "REPLCONF capa eof" : "REPLCONF capa psync2");
            assertThat(stuck.run("PSYNC ? -1")).startsWith("+FULLRESYNC");
            await("the drop", () -> {
                assertThat(primary.client.call("SET", "key", value)).hasToString("+OK");
                return primary.info("connected_slaves").equals("0");
            });
        }
        assertThat(primary.info("client_output_buffer_limit_disconnections")).isEqualTo("1");
        replica.follow(primary);
        assertThat(replica.run("STRLEN key")).isEqualTo(":500000");
    }

    @Test
    void aReplicaThatHasMissedMoreThanTheBacklogStartsOver() {
        primary.set("repl-backlog-size 16kb");
        try (var proxy = new FaultProxy()) {
            replica.dial(proxy.portFor(primary.port));
            replica.catchUpWith(primary);
            proxy.refuse();
            primary.awaitInfo("connected_slaves", "0");
            primary.client.call("SET", "key", "x".repeat(300_000));
            proxy.restore();
            replica.catchUpWith(primary);
            assertThat(replica.run("STRLEN key")).isEqualTo(":300000");
            assertThat(primary.info("sync_full")).isEqualTo("2");
        }
    }

    @Test
    void aPrimaryWithWritesOfItsOwnCannotResumeAsAReplica() {
        replica.follow(primary);
        replica.run("REPLICAOF NO ONE");
        List.of("MULTI", "SET diverged 1", "REPLICAOF 127.0.0.1 " + replica.port, "EXEC")
                .forEach(primary::run);
        primary.catchUpWith(replica);
        assertThat(primary.run("DBSIZE")).isEqualTo(":0");
    }

    @Test
    void steppingDownFreesBlockedClientsAndRefusesQueuedWrites() {
        try (var blocked = new RespClient(primary.port);
                var queued = new RespClient(primary.port)) {
            blocked.send("BLPOP", "list", 0);
            primary.awaitInfo("blocked_clients", "1");
            queued.run("MULTI");
            queued.run("SET a 1");
            primary.follow(replica);
            assertThat(blocked.read().toString()).startsWith("-UNBLOCKED");
            assertThat(queued.run("EXEC")).startsWith("-EXECABORT").contains("READONLY");
        }
    }

    @Test
    void aFailoverThatNoReplicaCatchesUpWithEndsAndFreesWrites() {
        assertThat(primary.run("FAILOVER")).isEqualTo("-ERR FAILOVER requires connected replicas.");
        replica.follow(primary);
        replica.run("CLIENT PAUSE 100000 WRITE");
        primary.run("SET a 1");
        assertThat(primary.run("FAILOVER TIMEOUT 50")).isEqualTo("+OK");
        assertThat(primary.run("SET a 2")).isEqualTo("+OK");
        assertThat(primary.run("FAILOVER")).isEqualTo("+OK");
        assertThat(primary.info("master_failover_state")).isEqualTo("waiting-for-sync");
        assertThat(primary.run("FAILOVER ABORT")).isEqualTo("+OK");
        assertThat(primary.run("SET a 3")).isEqualTo("+OK");
    }

    @Test
    void valkeyCliDownloadsASnapshot(@TempDir Path folder) throws Exception {
        primary.run("SET a 1");
        var cli = new ProcessBuilder(
                        Programs.require("valkey-cli").toString(), "-p", "" + primary.port, "--rdb", "dump.rdb")
                .directory(folder.toFile())
                .start();
        assertThat(cli.waitFor()).isZero();
        try (var restored = new Node(CinnabarServer.builder().dir(folder))) {
            assertThat(restored.run("GET a")).isEqualTo("\"1\"");
        }
    }
}
