package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Rounds;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotTest {
    @TempDir
    Path folder;

    private CinnabarServer start() {
        return CinnabarServer.builder()
                .dir(folder)
                .option("appendonly", "no")
                .option("save", "")
                .option("enable-debug-command", "yes")
                .option("loglevel", "nothing")
                .start();
    }

    /** Each round's snapshot is stalled, then crawls, then runs free, while writes of every kind go on. */
    @ParameterizedTest
    @CsvSource({"1, BGSAVE, yes", "2, BGSAVE, yes", "3, BGREWRITEAOF, no"})
    void showsTheInstantAtWhichItBegan(long seed, String command, String rdbBase) {
        Writes writes =
                new Writes(seed + Long.getLong("seed", 0)).withFieldExpiry().withBloomFilters();
        Random random = new Random(seed);
        try (CinnabarServer server = start();
                RespClient client = new RespClient(server.port())) {
            client.run("CONFIG SET aof-use-rdb-preamble " + rdbBase);
            writes.applyTo(client, 1500);
            for (int round = 0; round < Rounds.of("snapshots", 3, 6); round++) {
                if (round % 3 == 2) {
                    client.run("CONFIG SET rdb-key-save-delay 10000000");
                    client.run("BGSAVE");
                    writes.applyTo(client, 30);
                    assertThat(client.run("BGSAVE CANCEL")).isEqualTo("+Background saving cancelled");
                    client.run("CONFIG SET rdb-key-save-delay 0");
                    client.run(command);
                    Contents.awaitIdle(client);
                }
                Map<String, String> atCut = Contents.of(server.port());
                client.run("CONFIG SET rdb-key-save-delay 10000000");
                assertThat(client.run(command)).endsWith("started");
                writes.applyTo(client, random.nextInt(200));
                client.run("CONFIG SET rdb-key-save-delay " + random.nextInt(100_000));
                writes.applyTo(client, random.nextInt(400));
                client.run(random.nextInt(6) == 0 ? "FLUSHALL" : "PING");
                client.run("CONFIG SET rdb-key-save-delay 0");
                writes.applyTo(client, 200);
                Contents.awaitIdle(client);
                try (CinnabarServer loaded = start()) {
                    Contents.assertSame(Contents.of(loaded.port()), atCut, "round " + round);
                }
            }
        }
    }

    @Test
    void largeCollectionsCanBeEmptiedAndRefilledWhileTheyAreWritten() {
        Random random = new Random(4);
        try (CinnabarServer server = start();
                RespClient client = new RespClient(server.port())) {
            String churn = """
                    for i = ARGV[1], ARGV[1] + 999 do
                      local m = 'member:' .. (i * 7919) % 30000
                      if ARGV[2] == 'add' then
                        redis.call('SADD', 's', m) redis.call('HSET', 'h', m, ARGV[1] .. m)
                        redis.call('ZADD', 'z', ARGV[1] + i, m) redis.call('LPUSH', 'l', m) redis.call('SET', m, i)
                        redis.call('XADD', 'x', '*', m, i) redis.call('ARSET', 'a', (i * 7919) % 60000, ARGV[1] .. m)
                        local id = redis.call('XADD', 'y', 'IDMP', i % 7, ARGV[1] .. m, '*', m, i)
                        redis.call('XNACK', 'y', 'g', 'FAIL', 'IDS', 1, id, 'FORCE')
                      else
                        redis.call('SPOP', 's') redis.call('HDEL', 'h', m) redis.call('ZPOPMAX', 'z')
                        redis.call('LPOP', 'l') redis.call('RPOP', 'l') redis.call('DEL', m)
                        redis.call('XTRIM', 'x', 'MAXLEN', 30000 - i % 30000) redis.call('ARDELRANGE', 'a', 2 * i, 2 * i + 1)
                        redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'COUNT', 1, 'CLAIM', 0, 'STREAMS', 'y', '>')
                      end
                    end""";
            client.run("XGROUP CREATE y g 0 MKSTREAM");
            client.run("XCFGSET y IDMP-DURATION 86400");
            for (int i = 0; i < 30_000; i += 1000) {
                client.call("EVAL", churn, 0, i, "add");
            }
            String expected = digest(client);
            client.run("CONFIG SET rdb-key-save-delay 20");
            client.run("BGSAVE");
            for (int i = 0; i < 60; i++) {
                assertThat(client.call("EVAL", churn, 0, random.nextInt(30_000), i < 40 ? "remove" : "add")
                                .isError())
                        .isFalse();
            }
            client.run("CONFIG SET rdb-key-save-delay 0");
            assertSavedDigest(client, expected);
        }
    }

    @Test
    void hugeStringsAreSavedAsTheyWereWhateverChangesThem() {
        try (CinnabarServer server = start();
                RespClient client = new RespClient(server.port())) {
            List<String> changes =
                    List.of("SETBIT %d 7 1", "SETRANGE %d 2999999 x", "APPEND %d x", "DEL %d", "SET %d x");
            for (int round = 0; round < 4; round++) {
                client.run("FLUSHALL");
                for (int key = 0; key < changes.size(); key++) {
                    client.call("SETRANGE", key, 3_000_000, round);
                }
                String expected = digest(client);
                client.run("BGSAVE");
                for (int key = 0; key < changes.size() && round > 0; key++) {
                    client.run(changes.get((key + round) % changes.size()).formatted(key));
                }
                assertSavedDigest(client, expected);
            }
        }
    }

    @Test
    void aLogCanStartAsCommandsWhileASnapshotHoldsAHashWithDeadlines() {
        try (CinnabarServer server = start();
                RespClient client = new RespClient(server.port())) {
            client.call("EVAL", "for i = 1, 500 do redis.call('HSETEX', 'h', 'EX', 999, 'FIELDS', 1, i, i) end", 0);
            client.sendRaw("""
                    CONFIG SET aof-use-rdb-preamble no\r
                    BGSAVE\r
                    HSET h a b\r
                    CONFIG SET appendonly yes\r
                    """);
            assertThat(List.of(client.read(), client.read(), client.read(), client.read()))
                    .noneMatch(RespClient.Reply::isError);
            assertThat(Contents.info(client, "aof_last_bgrewrite_status")).isEqualTo("ok");
        }
    }

    /** Waits for the running snapshot, and loads it into a second server. */
    private void assertSavedDigest(RespClient saver, String expected) {
        Contents.awaitIdle(saver);
        try (CinnabarServer loaded = start();
                RespClient reader = new RespClient(loaded.port())) {
            assertThat(digest(reader)).isEqualTo(expected);
        }
    }

    private static String digest(RespClient client) {
        return client.run("DEBUG DIGEST") + client.run("XRANGE x - +").hashCode();
    }
}
