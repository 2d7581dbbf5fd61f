package dev.cinnabar.search;

import static dev.cinnabar.testing.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Indexing and queries beside other clients, and the memory and threads that they take. */
class BackgroundWorkTest extends WithServer {
    private void fill(int size) {
        String script =
                "for n = 1, ARGV[1] do redis.call('hset', 'd' .. n, 'n', n, 'text', 'word' .. n .. ' common') end";
        client.ok("EVAL", script, 0, size);
    }

    @Test
    void aQueryWaitsForTheBuildAndItsMemoryIsCountedAndGivenBack() {
        fill(20_000);
        long before = client.usedMemory();
        client.send(Client.words("FT.CREATE i SCHEMA n NUMERIC text TEXT"));
        client.send("FT.INFO", "i");
        client.raw.read();
        assertThat(client.raw.read().isError()).isFalse();
        assertThat(client.count("common")).isEqualTo(20_000);
        assertThat(client.run("FT.INFO i")).contains("\"indexing\", :0", "\"percent_indexed\", \"1\"");
        assertThat(client.usedMemory()).isGreaterThan(before + 20_000 * 100);
        client.ok("FT.DROPINDEX i");
        assertThat(client.run("INFO search")).contains("search_number_of_indexes:0", "search_used_memory_indexes:0");
        assertThat(client.usedMemory()).isLessThan(before + 20_000 * 10);
    }

    @Test
    void evictionMakesRoomWithoutEmptyingTheServer() {
        client.ok("FT.CREATE i SCHEMA v VECTOR FLAT 6 TYPE FLOAT32 DIM 1024 DISTANCE_METRIC L2");
        client.ok("CONFIG SET maxmemory-policy allkeys-lru maxmemory", client.usedMemory() + (6 << 20));
        for (int n = 0; n < 3000; n++) {
            client.ok("HSET", n, "v", new float[1024]);
            if (n > 1000 && n % 50 == 0) {
                long found = client.count("*");
                // A key takes 4 kB, and as much again in the index.
                assertThat(found).isBetween(250L, 1100L);
            }
        }
    }

    @Test
    void aSlowQueryHoldsUpNobodyAndTimesOut() {
        fill(20_000);
        client.ok("FT.CREATE i SCHEMA text TEXT");
        assertThat(client.count("*")).isEqualTo(20_000);
        String slow =
                IntStream.range(0, 9000).mapToObj(n -> "%%%ward" + n + "x%%%").collect(Collectors.joining("|"));
        assertThat(client.find(slow, "TIMEOUT 5")).isEqualTo("-Timeout limit was reached");
        try (Client other = new Client(server)) {
            client.send("FT.SEARCH", "i", slow);
            await().pollInterval(Duration.ofMillis(1))
                    .until(() -> other.run("INFO clients").contains("blocked_clients:1"));
            other.ok("HSET new text fresh");
            assertThat(other.count("fresh")).isOne();
            other.ok("FT.DROPINDEX i");
            assertThat(client.raw.read().text()).isEqualTo("i: no such index");
        }
    }

    /** The writer keeps the sum of all numbers at 0 and one of each pair positive, so any mix of two moments shows. */
    @Test
    void resultsAreOfOneMomentWhileKeysKeepChanging() throws Exception {
        int pairs = 200;
        client.ok("FT.CREATE i SCHEMA n NUMERIC");
        String move =
                "redis.call('hset', 'a' .. ARGV[1], 'n', ARGV[2], 'copy', ARGV[2]) redis.call('hset', 'b' .. ARGV[1], 'n', -ARGV[2], 'copy', -ARGV[2])";
        IntStream.range(0, pairs).forEach(pair -> client.ok("EVAL", move, 0, pair, 1));
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
            Random random = new Random(1);
            try (Client other = new Client(server)) {
                while (!done.get()) {
                    other.ok("EVAL", move, 0, random.nextInt(pairs), 2 * random.nextInt(100) - 99);
                }
            }
        });
        try {
            for (int round = 0; round < 40; round++) {
                List<Reply> found = client.ok("FT.SEARCH i", "@n:[0 inf]", "SORTBY", "n", "LIMIT", 0, 999)
                        .items();
                assertThat(IntStream.range(1, found.size())
                                .filter(i -> i % 2 == 0)
                                .mapToObj(i -> Integer.valueOf(
                                        Client.pairs(found.get(i)).get("copy")))
                                .toList())
                        .hasSize(pairs)
                        .isSorted()
                        .allMatch(n -> n > 0);
                assertThat(client.run("FT.AGGREGATE i * LOAD 1 copy GROUPBY 0 REDUCE SUM 1 @copy AS sum"))
                        .isEqualTo("[:1, [\"sum\", \"0\"]]");
            }
        } finally {
            done.set(true);
            writer.get();
        }
    }

    @Test
    void aWriterThatOutrunsTheIndexWaitsForIt() {
        client.ok("FT.CREATE i PREFIX 1 d SCHEMA n NUMERIC text TEXT");
        // The queue has no room for so many, and a script cannot be stopped in the middle.
        fill(30_000);
        // Inside a script FT.INFO does not wait, so it shows how far the index was when the writer could go on.
        Reply info = client.ok("EVAL", "return redis.call('ft.info', 'i')", 0);
        assertThat(Integer.parseInt(Client.pairs(info).get("num_docs"))).isGreaterThanOrEqualTo(20_000);
    }

    @Test
    void aLogWithAnOptionThatTheExtensionsLackStopsTheStart(@TempDir Path folder) throws IOException {
        builder().dir(folder).start().close();
        for (String command : List.of(
                "FT.CREATE i NEWOPTION SCHEMA n NUMERIC", "FT.CREATE i SCHEMA n NEWTYPE", "JSON.SET a $ 1 NEW")) {
            String[] words = command.split(" ", -1);
            String request = Stream.of(words)
                    .map(word -> "$" + word.length() + "\r\n" + word + "\r\n")
                    .collect(Collectors.joining("", "*" + words.length + "\r\n", ""));
            Files.writeString(folder.resolve("appendonlydir/appendonly.aof.1.incr.aof"), request);
            assertThatThrownBy(() -> builder().dir(folder).start(), command).hasMessageContaining("fails with");
        }
    }

    @Test
    void definitionsSurviveARewrittenLog(@TempDir Path folder) {
        try (CinnabarServer durable =
                builder().dir(folder).option("appendonly", "yes").start()) {
            try (Client first = new Client(durable)) {
                first.ok("FT.CREATE i SCHEMA text TEXT");
                first.ok("FT.ALTER i SCHEMA ADD n NUMERIC");
                first.ok("FT.SYNUPDATE i g car auto");
                first.ok("FT.DICTADD words one");
                first.ok("HSET a text car n 1");
                first.ok("BGREWRITEAOF");
                await().until(() -> first.run("INFO persistence").contains("aof_rewrite_in_progress:0"));
                first.ok("FT.CREATE gone PREFIX 1 g SCHEMA n NUMERIC");
                first.ok("HSET g n 1");
                first.ok("FT.DROPINDEX gone DD");
            }
            durable.restart();
            try (Client second = new Client(durable)) {
                assertThat(second.find("auto @n:[1 1]", "")).isEqualTo("a");
                assertThat(second.ok("FT.DICTDUMP words").texts()).containsExactly("one");
                assertThat(second.ok("FT._LIST").texts()).containsExactly("i");
                assertThat(second.ok("KEYS *").texts()).containsExactly("a");
            }
        }
    }

    @Test
    void withoutAnIndexLuceneIsNotLoaded() throws Exception {
        Process process = new ProcessBuilder(Jvm.command(Idle.class.getName(), "-verbose:class"))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).isZero();
        assertThat(output.lines().filter(line -> line.contains("dev.cinnabar.search.")))
                .anyMatch(line -> line.contains("Catalog"));
        assertThat(output.lines().filter(line -> line.contains("org.apache.lucene.") || line.contains("index.Workers")))
                .isEmpty();
    }

    /** Uses a server without creating an index. */
    static final class Idle {
        private Idle() {}

        public static void main(String[] arguments) {
            try (CinnabarServer server = CinnabarServer.start();
                    Client client = new Client(server)) {
                client.ok("HSET a b c");
                client.ok("FT._LIST");
                client.ok("COMMAND DOCS");
            }
        }
    }
}
