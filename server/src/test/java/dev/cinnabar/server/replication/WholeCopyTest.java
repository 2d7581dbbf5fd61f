package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.persistence.Processes;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a server confirms, it has, and a restart finds. */
class WholeCopyTest {
    private static final String STALLED = "100000000";

    /** More than is written to a new log at once. */
    private static void fill(Node node) {
        IntStream.range(0, 10).forEach(i -> node.run("SETRANGE large" + i + " 1000000 x"));
    }

    private static void assertSaysItIsNoCopy(Node replica, String reason) {
        await("the reason", () -> replica.info("replica_incomplete_reason").contains(reason));
        assertThat(replica.info("master_link_status")).isEqualTo("down");
        assertThat(replica.info("slave_priority")).isEqualTo("0");
        assertThat(replica.run("GET a")).startsWith("-MASTERDOWN");
        assertThat(replica.run("REPLICAOF NO ONE")).contains("not a whole copy");
    }

    static List<Integer> valueSizes() {
        return Rounds.cases(1, List.of(300_000, 10_000, 40_000_000));
    }

    @ParameterizedTest
    @MethodSource("valueSizes")
    void aReplicaWithTooLittleHeapStopsConfirmingAndSaysWhy(int valueBytes) {
        String commands = "*3\r\n$3\r\nSET\r\n$8\r\ninjected\r\n$1\r\n1\r\n";
        String value = commands.repeat(valueBytes / commands.length());
        ServerProcess process = Processes.withHeap("32m");
        try (var replica = new Node(process);
                var primary = Node.any()) {
            replica.follow(primary);
            for (int key = 0; key < 40_000_000 / valueBytes; key++) {
                primary.client.call("SET", key, value);
            }
            assertSaysItIsNoCopy(replica, "-Xmx");
            assertThat(primary.run("WAIT 1 50")).isEqualTo(":0");
            replica.set("replica-allow-incomplete yes");
            assertThat(replica.run("GET injected")).isEqualTo("nil");
            replica.set("replica-allow-incomplete no");

            primary.run("FLUSHALL");
            primary.run("SET a 1");
            replica.catchUpWith(primary);
            assertThat(replica.run("KEYS *") + replica.info("slave_priority")).isEqualTo("[\"a\"]100");
            assertThat(process.output()).doesNotContain("\tat ", "OutOfMemoryError");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20_000})
    void aCommandThatAReplicaLacksIsNeverConfirmed(int commandsBefore, @TempDir Path folder) throws IOException {
        Path config = Files.writeString(folder.resolve("redis.conf"), "rename-command LPUSH PUSH");
        try (var primary = Node.any();
                var replica = new Node(CinnabarServer.builder().configFile(config))) {
            replica.follow(primary);
            primary.set("repl-diskless-sync-delay 1000");
            primary.client.call(
                    "EVAL",
                    "for i = 1, ARGV[1] do redis.call('INCR', 'n') end redis.call('LPUSH', 'l', 1)",
                    0,
                    commandsBefore);
            assertSaysItIsNoCopy(replica, "unknown command");
            assertThat(primary.run("WAIT 1 50")).isEqualTo(":0");
            primary.set("repl-diskless-sync-delay 0");
            replica.catchUpWith(primary);
            assertThat(replica.run("LLEN l") + replica.run("GET n")).isEqualTo(":1\"" + commandsBefore + "\"");
        }
    }

    @Test
    void halfATransactionReachesNoFile(@TempDir Path folder) {
        try (var primary = Node.any();
                var replica = new Node(CinnabarServer.builder().dir(folder).option("databases", "4"))) {
            replica.follow(primary);
            primary.run("SET n 1");
            replica.catchUpWith(primary);
            primary.client.call("EVAL", "redis.call('INCR', 'n') redis.call('SELECT', 9) redis.call('INCR', 'n')", 0);
            assertSaysItIsNoCopy(replica, "out of range");
        }
        try (var restarted = new Node(CinnabarServer.builder().dir(folder))) {
            assertThat(restarted.run("GET n")).isEqualTo("\"1\"");
        }
    }

    @Test
    void afterAFullSyncNothingIsAcknowledgedUntilTheLogHasIt() {
        ServerProcess process = Processes.withHeap("128m", "--rdb-key-save-delay", STALLED);
        try (var replica = new Node(process);
                var primary = Node.ours();
                var promoter = process.connect();
                var writer = process.connect();
                var script = process.connect()) {
            fill(primary);
            replica.follow(primary);
            primary.run("SET a 1");
            replica.catchUpWith(primary);
            assertThat(primary.run("WAIT 1 100")).isEqualTo(":0");
            promoter.send("REPLICAOF", "NO", "ONE");
            replica.awaitInfo("role", "master");
            writer.send("INCR", "a");
            replica.awaitInfo("blocked_clients", "1");
            script.send("EVAL", "return redis.call('INCR', 'b')", 0);
            await("the script", () -> replica.run("GET b").equals("\"1\""));
            assertThat(replica.run("CLIENT LIST")).containsPattern("obl=[1-9].*cmd=eval|omem=[1-9].*cmd=eval");
            replica.set("rdb-key-save-delay 0");
            assertThat("" + promoter.read() + writer.read() + script.read()).isEqualTo("+OK:2:1");
            process.restart();
            try (var client = process.connect()) {
                assertThat(client.run("MGET a b") + client.run("DBSIZE")).isEqualTo("[\"2\", \"1\"]:12");
            }
        }
    }

    @Test
    void turningTheLogOnIsAnsweredOnceItHoldsTheData() {
        ServerProcess process = Processes.withHeap("128m", "--appendonly", "no", "--rdb-key-save-delay", "20000");
        try (var node = new Node(process)) {
            fill(node);
            node.set("appendonly yes");
            assertThat(node.run("SET a 1")).isEqualTo("+OK");
            process.restart();
            try (var client = process.connect()) {
                assertThat(client.run("DBSIZE")).isEqualTo(":11");
            }
        }
    }
}
