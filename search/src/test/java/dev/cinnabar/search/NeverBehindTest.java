package dev.cinnabar.search;

import static dev.cinnabar.testing.Polling.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.search.internal.schema.ElementType;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient.Reply;
import dev.cinnabar.testing.Rounds;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Makes random changes of every kind, and compares each query with a plain scan of the keys. */
class NeverBehindTest {
    private static final int KEYS = 60;
    private static final String HASHES =
            "FT.CREATE i PREFIX 1 d: SCHEMA n NUMERIC t TAG w TEXT v VECTOR HNSW 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2";
    private static final String DOCUMENTS = "FT.CREATE j ON JSON PREFIX 1 d: SCHEMA $.n AS n NUMERIC";

    private final AtomicLong now = new AtomicLong(1_800_000_000_000L);
    private Random random;

    private CinnabarServer.Builder builder(Path folder) {
        return CinnabarServer.builder()
                .dir(folder)
                .clock(() -> Instant.ofEpochMilli(now.get()))
                .option("search-timeout", "0")
                .option("enable-debug-command", "yes")
                .option("repl-diskless-sync-delay", "0")
                .option("appendfsync", "no");
    }

    static IntStream seeds() {
        return IntStream.rangeClosed(1, Integer.getInteger("seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyQueryEqualsAScan(int seed, @TempDir Path folder, @TempDir Path replicaFolder) {
        random = new Random(seed);
        try (CinnabarServer server = builder(folder)
                        .option("appendonly", seed % 2 == 0 ? "yes" : "no")
                        .start();
                CinnabarServer replica = builder(replicaFolder).start();
                Client follower = new Client(replica)) {
            for (int round = 0; round < 2; round++) {
                try (Client client = new Client(server)) {
                    if (round == 0) {
                        define(client);
                    }
                    check(client);
                    // Keys past their deadline then stay until something touches them.
                    client.ok("DEBUG SET-ACTIVE-EXPIRE " + round);
                    follower.ok("REPLICAOF 127.0.0.1 " + server.port());
                    for (int step = 1; step <= Rounds.of(50, 150); step++) {
                        change(client);
                        check(client);
                        if (step % 50 == 0) {
                            String mark = round + ":" + step;
                            client.ok("SET mark " + mark);
                            await().atMost(Duration.ofMinutes(1))
                                    .pollInterval(Duration.ofMillis(5))
                                    .until(() -> follower.run("GET mark").contains(mark));
                            now.addAndGet(10);
                            check(follower);
                        }
                    }
                    follower.ok("REPLICAOF NO ONE");
                    client.ok(seed % 2 == 0 ? "PING" : "SAVE");
                }
                server.restart();
            }
        }
    }

    private static void define(Client client) {
        client.ok(HASHES);
        client.ok(DOCUMENTS);
        client.ok("FT.ALIASADD alias i");
    }

    private String key() {
        return (random.nextInt(8) == 0 ? "other:" : "d:") + random.nextInt(KEYS);
    }

    private Object[] write() {
        String key = key();
        int n = random.nextInt(100);
        return switch (random.nextInt(20)) {
            case 0 -> Client.words("DEL " + key);
            case 1 -> Client.words("RENAME " + key + " " + key());
            case 2 -> Client.words("COPY " + key + " " + key() + " REPLACE");
            case 3 -> Client.words("MOVE " + key + " 1");
            case 4, 5 -> Client.words("PEXPIRE " + key + " " + n);
            case 6, 7 -> Client.words("HPEXPIRE " + key + " " + n + " FIELDS 1 " + "ntwv".charAt(n % 4));
            case 8 -> Client.words("PERSIST " + key);
            case 9 -> Client.words("HDEL " + key + " " + "ntwv".charAt(n % 4));
            case 10 -> Client.words("HINCRBY " + key + " " + "nx".charAt(n % 2) + " 7");
            case 11 -> Client.words("SET " + key + " text PX 60");
            case 12 -> Client.words("JSON.SET " + key + " $ {\"n\":" + n + "}");
            case 13 -> Client.words("JSON.NUMINCRBY " + key + " $.n 9");
            case 14 -> Client.words("HSET " + key + " n wrong");
            default ->
                Client.words(
                        "HSET " + key + " n " + n + " t t" + n % 3 + " w w" + n % 5 + " v",
                        new float[] {random.nextFloat()});
        };
    }

    private void change(Client client) {
        switch (random.nextInt(100)) {
            case 0 -> {
                client.ok(random.nextBoolean() ? "FLUSHALL" : "FLUSHDB");
                assertThat(client.ok("FT._LIST").items()).isEmpty();
                define(client);
            }
            case 1 -> client.ok("SWAPDB 0 1");
            case 2 -> client.ok("DEBUG RELOAD");
            case 3 -> {
                client.ok("CONFIG SET maxmemory-policy volatile-random maxmemory 1");
                client.call(write());
                client.ok("CONFIG SET maxmemory 0");
            }
            case 4, 5, 6, 7 -> {
                int writes = random.nextInt(300);
                IntStream.range(0, writes).forEach(i -> client.send(write()));
                IntStream.range(0, writes).forEach(i -> client.raw.read());
            }
            case 8, 9, 10, 11, 12 -> {
                client.ok("MULTI");
                IntStream.range(0, random.nextInt(200)).forEach(i -> client.call(write()));
                client.ok("FT.SEARCH i * LIMIT 0 999");
                List<Reply> replies = client.ok("EXEC").items();
                assertThat(documents(replies.get(replies.size() - 1))).isEqualTo(hashes(client));
            }
            case 13, 14, 15, 16 -> {
                String script =
                        "redis.pcall('hset', KEYS[1], 'n', 3) redis.call('del', KEYS[2]) return redis.call('ft.search', 'i', '*', 'limit', 0, 999)";
                assertThat(documents(client.ok("EVAL", script, 2, key(), key())))
                        .isEqualTo(hashes(client));
            }
            default -> client.call(write());
        }
        now.addAndGet(random.nextInt(6));
    }

    /** The queries come first, since the scan would remove what has expired. */
    private void check(Client client) {
        int low = random.nextInt(100);
        float point = random.nextFloat();
        Reply all = client.ok("FT.SEARCH alias * LIMIT 0 999");
        Reply some = client.ok(
                "FT.SEARCH i", "(@n:[" + low + " inf] -@t:{t0}) | w" + low % 5, "LIMIT", 0, 999, "DIALECT", 2);
        Reply nearest = client.ok(
                "FT.SEARCH i", "*=>[KNN 3 @v $q]", "RETURN", 1, "v", "DIALECT", 2, "PARAMS", 2, "q", new float[] {point
                });
        Reply sum = client.ok("FT.AGGREGATE j * GROUPBY 0 REDUCE SUM 1 @n AS sum");
        Reply info = client.ok("FT.INFO i");

        Map<String, Map<String, String>> hashes = hashes(client);
        assertThat(documents(all)).isEqualTo(hashes);
        assertThat(Client.pairs(info)).containsEntry("num_docs", String.valueOf(hashes.size()));
        assertThat(documents(nearest).values().stream()
                        .map(hash -> distance(hash, point))
                        .sorted())
                .containsExactlyElementsOf(hashes.values().stream()
                        .filter(hash -> hash.containsKey("v"))
                        .map(hash -> distance(hash, point))
                        .sorted()
                        .limit(3)
                        .toList());
        hashes.values()
                .removeIf(hash -> !("w" + low % 5).equals(hash.get("w"))
                        && (Integer.parseInt(hash.getOrDefault("n", "-1")) < low || "t0".equals(hash.get("t"))));
        assertThat(documents(some)).isEqualTo(hashes);
        long expected = readAll(client, "JSON.GET", ".n").values().stream()
                .filter(n -> n.type() == '$')
                .mapToLong(n -> Long.parseLong(n.text()))
                .sum();
        assertThat(
                        sum.items().size() == 1
                                ? "0"
                                : Client.pairs(sum.items().get(1)).get("sum"))
                .isEqualTo(String.valueOf(expected));
    }

    private static float distance(Map<String, String> hash, float point) {
        return Math.abs(ElementType.FLOAT32.decode(hash.get("v").getBytes(ISO_8859_1))[0] - point);
    }

    private static Map<String, Map<String, String>> documents(Reply reply) {
        Map<String, Map<String, String>> documents = new TreeMap<>();
        for (int i = 1; i < reply.items().size(); i += 2) {
            documents.put(
                    reply.items().get(i).text(), Client.pairs(reply.items().get(i + 1)));
        }
        assertThat(documents).as(reply::toString).hasSize((int)
                reply.items().get(0).number());
        return documents;
    }

    private static Map<String, Map<String, String>> hashes(Client client) {
        Map<String, Map<String, String>> hashes = new TreeMap<>();
        readAll(client, "HGETALL").forEach((key, reply) -> {
            if (!reply.isError()
                    && !reply.items().isEmpty()
                    && !"wrong".equals(Client.pairs(reply).get("n"))) {
                hashes.put(key, Client.pairs(reply));
            }
        });
        return hashes;
    }

    private static Map<String, Reply> readAll(Client client, String command, Object... more) {
        List<String> keys = client.ok("KEYS d:*").texts();
        keys.forEach(key -> client.send(Client.words(command + " " + key, more)));
        return keys.stream().collect(Collectors.toMap(key -> key, key -> client.raw.read()));
    }
}
