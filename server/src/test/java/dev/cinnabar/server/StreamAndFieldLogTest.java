package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams and expiring fields come back from the log as they were, though it is rewritten while they change. */
class StreamAndFieldLogTest {
    private static final int FIELDS = 400;
    private static final List<String> CHANGES = List.of(
            "XADD @s * n #",
            "XADD @s MAXLEN ~ 900 * n # padding " + "x".repeat(2000),
            "XADD @s * n #",
            "XREADGROUP GROUP g c@ COUNT 2 STREAMS @s >",
            "XREADGROUP GROUP quick c@ COUNT 1 NOACK STREAMS @s >",
            "XREADGROUP GROUP g c@ COUNT 2 STREAMS @s 0",
            "XAUTOCLAIM @s g c@ 30 - COUNT 2",
            "HSETEX @h PX # FIELDS 1 f# 1",
            "HSETEX @h EX 1000 FIELDS 1 f# " + "y".repeat(2000),
            "HSETEX @h KEEPTTL FIELDS 1 f# 2",
            "HPEXPIRE @h # LT FIELDS 2 f# f#",
            "HGETEX @h PERSIST FIELDS 1 f#",
            "HINCRBY @h f# 1",
            "HINCRBYFLOAT @h f# 2",
            "HSETNX @h f# 5",
            "HDEL @h f#");

    private final ManualClock clock = new ManualClock(Instant.ofEpochSecond(1_800_000_000));
    private final Random random = new Random(11);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void aRestartChangesNothing(String preamble) {
        var builder = CinnabarServer.builder()
                .clock(clock)
                .dir(folder)
                .option("appendonly", "yes")
                .option("aof-use-rdb-preamble", preamble);
        List<String> before;
        try (var server = builder.start();
                var client = new RespClient(server.port())) {
            for (String key : List.of("0s", "1s", "2s")) {
                client.call("XGROUP", "CREATE", key, "g", "$", "MKSTREAM");
                client.call("XGROUP", "CREATE", key, "quick", "$");
            }
            client.call("EXPIRE", "0s", 5000);
            change(client, 80);
            client.call("XTRIM", "1s", "MAXLEN", 200);
            assertThat(client.call("BGREWRITEAOF").isError()).isFalse();
            change(client, 30);
            Contents.awaitIdle(client);
            before = state(client);
        }
        try (var server = builder.start();
                var client = new RespClient(server.port())) {
            assertThat(state(client)).isEqualTo(before);
        }
    }

    private void change(RespClient client, int batches) {
        for (int batch = 0; batch < batches; batch++) {
            for (int i = 0; i < 100; i++) {
                var line = new StringBuilder();
                for (char letter : CHANGES.get(random.nextInt(CHANGES.size())).toCharArray()) {
                    line.append(
                            letter == '@'
                                    ? "" + random.nextInt(2)
                                    : letter == '#' ? "" + random.nextInt(FIELDS) : letter);
                }
                client.send((Object[]) line.toString().split(" ", -1));
            }
            for (int i = 0; i < 100; i++) {
                assertThat(client.read().toString()).doesNotContain("internal error", "syntax");
            }
            clock.advance(Duration.ofMillis(20));
        }
    }

    private static List<String> state(RespClient client) {
        var state = new ArrayList<String>();
        for (int key = 0; key < 3; key++) {
            state.add(client.run("PEXPIRETIME " + key + "s") + client.run("HLEN " + key + "h"));
            state.add(client.run("XINFO STREAM " + key + "s FULL COUNT 0")
                    .replaceAll("\"(radix-tree-\\w+|seen-time|active-time)\", :-?\\d+", ""));
            var words = new ArrayList<Object>(List.of("HPEXPIRETIME", key + "h", "FIELDS", FIELDS));
            IntStream.range(0, FIELDS).forEach(field -> words.add("f" + field));
            state.add(client.call(words.toArray()).toString());
            words.set(0, "HGETEX");
            state.add(client.call(words.toArray()).toString());
        }
        return state;
    }
}
