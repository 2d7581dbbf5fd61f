package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What a heap has written, that heap loads; and a smaller one says what it lacks. */
class SmallHeapLoadTest {
    static final List<String> YES_AND_NO = Rounds.cases(1, List.of("yes", "no"));

    @TempDir
    Path folder;

    private ServerProcess start(String heap, String... options) {
        return Processes.withHeap(
                heap,
                Stream.concat(Stream.of("--dir", folder.toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static void assertRestartsAndReplicates(ServerProcess primary, String heap, Consumer<RespClient> writes) {
        String digest;
        try (ServerProcess replica = Processes.withHeap(heap, "--replicaof", "127.0.0.1", "" + primary.port());
                RespClient copy = replica.connect();
                RespClient client = primary.connect()) {
            Contents.await("the link", () -> copy.run("INFO replication").contains("master_link_status:up"));
            writes.accept(client);
            assertThat(client.run("WAIT 1 50000")).as(replica.output()).isEqualTo(":1");
            digest = client.run("DEBUG DIGEST");
            assertThat(copy.run("DEBUG DIGEST")).isEqualTo(digest);
            assertThat(replica.output()).doesNotContain("-Xmx");
        }
        primary.restart();
        try (RespClient client = primary.connect()) {
            assertThat(client.run("DEBUG DIGEST")).isEqualTo(digest);
        }
    }

    @Test
    void keysThatGrewInStep() {
        try (ServerProcess server = start("64m")) {
            assertRestartsAndReplicates(server, "64m", client -> {
                for (int round = 0; round < 60; round++) {
                    for (int first = 0; first < 2000; first += 50) {
                        IntStream.range(first, first + 50).forEach(key -> client.send("APPEND", key, "x".repeat(100)));
                        IntStream.range(0, 50)
                                .forEach(key ->
                                        assertThat(client.read().toString()).startsWith(":"));
                    }
                }
            });
        }
    }

    @Test
    void oneScriptOfVeryManyWrites() {
        try (ServerProcess server = start("64m", "--busy-reply-threshold", "600000")) {
            assertRestartsAndReplicates(
                    server,
                    "64m",
                    client -> assertThat(
                                    client.call("EVAL", "for i = 1, 400000 do redis.call('INCR', 'n') end return 1", 0)
                                            .toString())
                            .isEqualTo(":1"));
        }
    }

    @Test
    void aScriptWhoseEffectsOutgrowTheJournalIsAnsweredOnceANewLogHasThem() {
        try (ServerProcess server = start("64m", "--rdb-key-save-delay", "100000")) {
            try (RespClient client = server.connect()) {
                String script =
                        "local v = string.rep('x', 100000) for i = 1, 700 do redis.call('SET', 'k', v) end return redis.call('INCR', 'n')";
                assertThat(client.call("EVAL", script, 0).toString()).isEqualTo(":1");
            }
            server.restart();
            try (RespClient client = server.connect()) {
                assertThat(client.run("GET n")).isEqualTo("\"1\"");
            }
        }
    }

    @ParameterizedTest
    @FieldSource("YES_AND_NO")
    void oneStringOfMostOfTheData(String compression) {
        String digest;
        // A large heap writes it quickly, and a small one has no room for a second copy.
        try (CinnabarServer server = CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", "no")
                        .option("rdbcompression", compression)
                        .option("enable-debug-command", "yes")
                        .start();
                RespClient client = new RespClient(server.port())) {
            Random random = new Random(1);
            for (int at = 30_000_000; at > 0; at -= 1 + random.nextInt(20_000)) {
                client.call("SETRANGE", "large", at, new BigInteger(4000, random).toString(36));
            }
            digest = client.run("DEBUG DIGEST");
        }
        try (ServerProcess server = start("64m", "--rdbcompression", compression)) {
            try (RespClient client = server.connect()) {
                assertThat(client.run("SAVE")).isEqualTo("+OK");
                client.run("BGREWRITEAOF");
                Contents.awaitIdle(client);
                assertThat(Contents.info(client, "aof_last_bgrewrite_status")).isEqualTo("ok");
            }
            server.restart();
            try (RespClient client = server.connect()) {
                assertThat(client.run("DEBUG DIGEST")).isEqualTo(digest);
            }
        }
        try (ServerProcess reader = ServerProcess.any("--dir", folder.toString());
                RespClient client = reader.connect()) {
            assertThat(client.call("STRLEN", "large").number()).isGreaterThan(30_000_000);
        }
    }

    @ParameterizedTest
    @FieldSource("YES_AND_NO")
    void aVeryLongKeyOfAHashWhoseFieldsExpire(String compression) {
        String key = "k".repeat(7_000_000);
        String digest;
        try (CinnabarServer server = CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", "no")
                        .option("rdbcompression", compression)
                        .option("enable-debug-command", "yes")
                        .start();
                RespClient client = new RespClient(server.port())) {
            client.run("HSET short field value");
            client.run("HEXPIRE short 100000 FIELDS 1 field");
            assertThat(client.call("RENAME", "short", key).toString()).isEqualTo("+OK");
            digest = client.run("DEBUG DIGEST");
        }
        // The data holds the key twice, once for its timer. There is room for a third copy, as a request would need.
        try (ServerProcess server = start("40m", "--appendonly", "no");
                RespClient client = server.connect()) {
            assertThat(client.run("DEBUG DIGEST")).isEqualTo(digest);
        }
    }

    @ParameterizedTest
    @FieldSource("YES_AND_NO")
    void dataThatDoesNotFitEndsTheStartWithAHeapThatHoldsIt(String appendOnly) {
        try (ServerProcess writer = ServerProcess.any("--dir", folder.toString(), "--appendonly", appendOnly);
                RespClient client = writer.connect()) {
            IntStream.range(0, 6000).forEach(key -> client.call("SETRANGE", key, 10_000, "x"));
            client.run(appendOnly.equals("yes") ? "PING" : "SAVE");
        }
        String output = catchThrowable(() -> start("32m").close()).getMessage();
        assertThat(output).doesNotContain("maxmemory", "Exception", "Error");
        Matcher advice =
                Pattern.compile("cinnabar: .* it needs about -Xmx(\\d+)m").matcher(output);
        assertThat(advice.find()).as(output).isTrue();
        assertThat(Integer.parseInt(advice.group(1))).isLessThan(200);
        try (ServerProcess server = start(advice.group(1) + "m");
                RespClient client = server.connect()) {
            assertThat(client.run("SET one more") + client.run("DBSIZE")).isEqualTo("+OK:6001");
        }
    }
}
