package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Valkey skips a write that it does not know. As our replica it has the same data, or its link is down. */
class ValkeyReplicaTest {
    private ServerProcess valkey;
    private CinnabarServer server;
    private RespClient primary;
    private RespClient replica;

    @BeforeEach
    void start() {
        valkey = Peer.VALKEY.start();
        server = CinnabarServer.builder().start();
        primary = new RespClient(server.port());
        replica = valkey.connect();
        replica.call("REPLICAOF", "127.0.0.1", server.port());
        catchUp(replica);
    }

    @AfterEach
    void stop() {
        if (valkey != null) {
            replica.close();
            primary.close();
            server.close();
            valkey.close();
        }
    }

    private void run(String lines) {
        lines.lines().forEach(line -> assertThat(primary.run(line)).as(line).doesNotStartWith("-"));
    }

    private void catchUp(RespClient follower) {
        String mark = '"' + primary.call("INCR", "mark").text() + '"';
        Contents.await(
                "the replica has caught up", () -> follower.run("GET mark").equals(mark));
    }

    private void assertSame(int fullSyncs) {
        catchUp(replica);
        Contents.assertSame(Contents.of(valkey.port()), Contents.of(server.port()), "in Valkey");
        assertThat(primary.call("INFO", "stats").text()).contains("sync_full:" + fullSyncs + "\r");
    }

    @Test
    void getsTheResultsOfOperatorsThatItLacks() {
        run("""
                MSET a abc b cd gone 1 gone2 1
                SET diff old EX 1000
                BITOP DIFF diff a b
                BITOP DIFF1 diff1 a b
                BITOP ANDOR andor a b
                BITOP ONE a a b
                BITOP ONE gone none none
                ZADD y 1 m 2 n
                ZADD z 5 n
                ZUNIONSTORE union 2 y z WEIGHTS 0.1 inf AGGREGATE COUNT
                ZINTERSTORE y 2 y z AGGREGATE COUNT
                ZINTERSTORE gone2 2 y none AGGREGATE COUNT""");
        assertSame(1);
    }

    @Test
    void getsTrimsThatMindGroupsAsPlainCommands() {
        var random = new Random(1);
        try (var ours = CinnabarServer.builder().start();
                var second = new RespClient(ours.port())) {
            second.call("REPLICAOF", "127.0.0.1", server.port());
            catchUp(second);
            for (int i = 0; i < 60; i++) {
                String key = "s" + i;
                for (int id = 1; id <= 8; id++) {
                    primary.call("XADD", key, id, "f", "v");
                }
                for (String group : List.of("g", "h")) {
                    primary.call("XGROUP", "CREATE", key, group, 0);
                    primary.call("XREADGROUP", "GROUP", group, "c", "STREAMS", key, ">");
                    random.ints(12, 1, 9).forEach(id -> primary.call("XACK", key, group, id));
                }
                String trim = (random.nextBoolean() ? "ACKED " : "DELREF ")
                        + (random.nextBoolean() ? "MAXLEN " : "MINID ")
                        + (random.nextBoolean() ? "~ " : "")
                        + random.nextInt(9);
                run((random.nextBoolean() ? "XTRIM %s %s" : "XADD %s %s 9 f v").formatted(key, trim));
            }
            assertSame(2);
            catchUp(second);
            Contents.assertSame(Contents.of(ours.port()), Contents.of(server.port()), "in our replica");
        }
    }

    @Test
    void getsFunctionsFromANewerPayload() {
        primary.call("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() end)");
        String payload = primary.call("FUNCTION", "DUMP").text();
        String version14 = payload.substring(0, payload.length() - 10) + "\16" + "\0".repeat(9);
        run("FUNCTION FLUSH");
        assertThat(primary.call("FUNCTION", "RESTORE", version14)).hasToString("+OK");
        assertSame(1);
        assertThat(replica.run("FUNCTION LIST")).contains("lib");
    }

    @Test
    void syncsAgainAfterAWriteThatItWouldRefuse() {
        run("ZADD z 0x10 m\nZCOUNT z 0 0x20");
        assertSame(2);
        run("ZCOUNT z 0 0x20");
        assertSame(2);
    }

    @Test
    void isRefusedWhileTheDataIsBeyondIt() {
        run("ARSET array 0 v");
        Contents.await("it is refused", () -> primary.run("INFO errorstats").contains("NOMASTERLINK"));
        assertThat(replica.run("INFO replication")).contains("master_link_status:down");
        assertThat(replica.run("GET mark")).isEqualTo("\"1\"");
        run("DEL array");
        assertSame(2);
    }

    /** Valkey's handshake is played by hand, as the real one waits a second before each attempt. */
    @Test
    void confirmsNoWriteThatItDoesNotKnow() {
        replica.run("REPLICAOF NO ONE");
        run("ARSET array 0 v");
        String array = primary.call("DUMP", "array").text();
        List<Runnable> writes = List.of(
                () -> run("ARRING ring 3 v"),
                () -> run("XNACK s g FAIL IDS 1 1"),
                () -> run("XADD s IDMP producer message * f v"),
                () -> run("XIDMPRECORD s producer message 1"),
                () -> run("XCFGSET s IDMP-DURATION 5"),
                () -> run("ZREMRANGEBYSCORE z 0 0x1"),
                () -> primary.call("RESTORE", "array", 0, array));
        for (Runnable write : writes) {
            run("FLUSHALL\nZADD z 1 m\nXADD s 1 f v\nXGROUP CREATE s g 0\nXREADGROUP GROUP g c STREAMS s >");
            var info = primary.call("INFO", "replication").text();
            String id = info.replaceAll("(?s).*master_replid:(\\w+).*", "$1");
            long next = Long.parseLong(info.replaceAll("(?s).*master_repl_offset:(\\d+).*", "$1")) + 1;
            assertThat(resume(id, next)).startsWith("+CONTINUE");
            write.run();
            run("FLUSHALL");
            assertThat(resume(id, next)).startsWith("+FULLRESYNC");
        }
    }

    private String resume(String id, long next) {
        try (var follower = new RespClient(server.port())) {
            follower.run("REPLCONF capa eof version 9.1.2");
            return follower.call("PSYNC", id, next).toString();
        }
    }
}
