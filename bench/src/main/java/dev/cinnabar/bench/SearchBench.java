package dev.cinnabar.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.bench.SearchData.Item;
import dev.cinnabar.server.CinnabarServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.util.VectorUtil;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.search.RediSearchUtil;
import redis.clients.jedis.search.SearchProtocol.SearchCommand;

/**
 * Compares search over TCP with Lucene used directly: {@code bench/toolkit search [documents [queries]]}. Each index is built
 * once. The two take turns query by query, and the medians are reported.
 */
public final class SearchBench {
    private static final int WARM_UP_DOCUMENTS = 2000;
    private static final long WARM_UP_NANOS = 10_000_000_000L;
    private static final int RECALL_QUERIES = 200;

    @FunctionalInterface
    private interface Direct {
        List<String> run(Item probe) throws IOException;
    }

    private record Kind(String title, Function<Item, String> query, String options, Direct direct) {}

    private final SearchData data = new SearchData();
    private final Jedis jedis;
    private final List<Item> items;
    private final int queries;

    private SearchBench(Jedis jedis, int documents, int queries) {
        this.jedis = jedis;
        this.queries = queries;
        items = new ArrayList<>(
                IntStream.range(0, documents).mapToObj(data::item).toList());
    }

    public static void main(String[] arguments) throws Exception {
        int documents = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 100_000;
        int queries = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 2000;
        try (CinnabarServer server = CinnabarServer.start();
                Jedis jedis = new Jedis(server.host(), server.port(), 600_000)) {
            new SearchBench(jedis, documents, queries).run();
        }
        System.out.printf("%n%s%n", Race.machine());
    }

    private void run() throws Exception {
        List<Item> few = items.subList(0, Math.min(items.size(), WARM_UP_DOCUMENTS));
        new PlainLucene(few).close();
        load(few);
        jedis.flushAll();

        long start = System.nanoTime();
        try (PlainLucene lucene = new PlainLucene(items)) {
            double luceneRate = items.size() * 1e9 / (System.nanoTime() - start);
            awaitMerges();
            start = System.nanoTime();
            load(items);
            double rate = items.size() * 1e9 / (System.nanoTime() - start);
            awaitMerges();
            System.out.printf(
                    "%,d documents: Lucene indexes %,.0f a second into %d segments, the server %,.0f (%.2f times).%n",
                    items.size(), luceneRate, lucene.segments(), rate, rate / luceneRate);
            System.out.println(jedis.info("memory")
                    .lines()
                    .filter(line -> line.startsWith("used_memory_human"))
                    .findAny()
                    .orElse(""));

            List<Kind> kinds = kinds(lucene);
            System.out.printf(
                    "Recall at 10: Lucene %.3f, the server %.3f.%n%n",
                    recall(kinds.get(0).direct()), recall(probe -> search(kinds.get(0), probe)));
            Map<Kind, String> rows = new LinkedHashMap<>();
            for (Kind kind : kinds) {
                long warm = System.nanoTime() + WARM_UP_NANOS;
                while (System.nanoTime() - warm < 0) {
                    compare(kind);
                }
                rows.put(kind, compare(kind));
            }
            System.out.println(
                    "| Query | Lucene, µs | Server, µs | Round trip, µs | Times Lucene, less the round trip | Write and query, in queries |");
            System.out.println("|---|--:|--:|--:|--:|--:|");
            for (Kind kind : kinds) {
                System.out.printf("| %s | %s | %.1f |%n", kind.title(), rows.get(kind), writeAndQuery(kind));
            }
        }
    }

    private static List<Kind> kinds(PlainLucene lucene) {
        return List.of(
                new Kind(
                        "10 nearest",
                        probe -> "*=>[KNN 10 @vector $v]",
                        "",
                        probe -> lucene.nearest(probe.vector(), null)),
                new Kind(
                        "10 nearest with a tag",
                        probe -> "@tag:{" + probe.tag() + "}=>[KNN 10 @vector $v]",
                        "",
                        probe -> lucene.nearest(probe.vector(), PlainLucene.term("tag", probe.tag()))),
                new Kind(
                        "Either of two words",
                        probe -> word(probe, 0) + "|" + word(probe, 1),
                        "",
                        probe -> lucene.best(both(
                                PlainLucene.term("text", word(probe, 0)),
                                PlainLucene.term("text", word(probe, 1)),
                                Occur.SHOULD))),
                new Kind(
                        "Tag and range, sorted",
                        probe -> "@tag:{" + probe.tag() + "} @price:[" + probe.price() / 2 + " +inf]",
                        " SORTBY price",
                        probe -> lucene.cheapest(both(
                                PlainLucene.term("tag", probe.tag()),
                                DoublePoint.newRangeQuery(
                                        "price", Math.floorDiv(probe.price(), 2), Double.POSITIVE_INFINITY),
                                Occur.FILTER))));
    }

    private static String word(Item probe, int place) {
        return probe.text().split(" ", 3)[place];
    }

    private static Query both(Query a, Query b, Occur occur) {
        return new BooleanQuery.Builder().add(a, occur).add(b, occur).build();
    }

    private void load(List<Item> some) {
        jedis.sendCommand(
                SearchCommand.CREATE,
                ("i SCHEMA text TEXT tag TAG price NUMERIC SORTABLE vector VECTOR HNSW 6"
                                + " TYPE FLOAT32 DISTANCE_METRIC COSINE DIM " + SearchData.DIMENSIONS)
                        .split(" ", -1));
        try (Pipeline pipeline = jedis.pipelined()) {
            some.forEach(item -> pipeline.hset(bytes(item.key()), fields(item)));
        }
        jedis.sendCommand(SearchCommand.SEARCH, "i", "*", "LIMIT", "0", "0");
    }

    /** Lucene merges on threads of its own, which would take a core from what is measured next. */
    private static void awaitMerges() throws InterruptedException {
        do {
            Thread.sleep(500);
        } while (Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().startsWith("Lucene Merge")));
        Thread.sleep(500);
    }

    private static Map<byte[], byte[]> fields(Item item) {
        return Map.of(
                bytes("text"),
                bytes(item.text()),
                bytes("tag"),
                bytes(item.tag()),
                bytes("price"),
                bytes(String.valueOf(item.price())),
                bytes("vector"),
                RediSearchUtil.toByteArray(item.vector()));
    }

    private static byte[][] request(Kind kind, Item probe) {
        String query = kind.query().apply(probe);
        List<byte[]> words = new ArrayList<>(List.of(bytes("i"), bytes(query)));
        Arrays.stream(("NOCONTENT DIALECT 2" + kind.options()).split(" ", -1))
                .map(SearchBench::bytes)
                .forEach(words::add);
        if (query.contains("$v")) {
            Collections.addAll(
                    words, bytes("PARAMS"), bytes("2"), bytes("v"), RediSearchUtil.toByteArray(probe.vector()));
        }
        return words.toArray(byte[][]::new);
    }

    private List<String> search(Kind kind, Item probe) {
        List<?> reply = (List<?>) jedis.sendCommand(SearchCommand.SEARCH, request(kind, probe));
        return reply.stream()
                .skip(1)
                .map(key -> new String((byte[]) key, UTF_8))
                .toList();
    }

    private double recall(Direct search) throws IOException {
        SearchData same = new SearchData();
        IntStream.range(0, items.size()).forEach(same::item);
        int found = 0;
        for (int i = 0; i < RECALL_QUERIES; i++) {
            Item probe = same.item(-1);
            double[] similarity = items.stream()
                    .mapToDouble(item -> VectorUtil.dotProduct(item.vector(), probe.vector()))
                    .toArray();
            double tenth = Arrays.stream(similarity)
                    .sorted()
                    .skip(similarity.length - 10L)
                    .findFirst()
                    .orElseThrow();
            for (String key : search.run(probe)) {
                found += similarity[Integer.parseInt(key.substring("doc:".length()))] >= tenth ? 1 : 0;
            }
        }
        return found / (10.0 * RECALL_QUERIES);
    }

    private String compare(Kind kind) throws IOException {
        long[][] nanos = new long[3][queries];
        for (int i = 0; i < queries; i++) {
            Item probe = data.item(-1);
            byte[][] request = request(kind, probe);
            long start = System.nanoTime();
            kind.direct().run(probe);
            long direct = System.nanoTime();
            jedis.ping();
            long trip = System.nanoTime();
            jedis.sendCommand(SearchCommand.SEARCH, request);
            nanos[0][i] = direct - start;
            nanos[1][i] = System.nanoTime() - trip;
            nanos[2][i] = trip - direct;
        }
        double[] micros = Arrays.stream(nanos)
                .mapToDouble(times -> Arrays.stream(times).sorted().toArray()[queries / 2] / 1e3)
                .toArray();
        return "%.0f | %.0f | %.0f | %.2f"
                .formatted(micros[0], micros[1], micros[2], (micros[1] - micros[2]) / micros[0]);
    }

    /** Compares means, so that waits for the index count. Each write replaces a document's text, tag and price, and its vector. */
    private double writeAndQuery(Kind kind) throws InterruptedException {
        long[] nanos = new long[2];
        for (int writes = 0; writes < 2; writes++) {
            awaitMerges();
            for (int i = 0; i < queries; i++) {
                Item item = data.item(i % items.size());
                Map<byte[], byte[]> fields = fields(item);
                byte[][] request = request(kind, item);
                long start = System.nanoTime();
                if (writes == 1) {
                    jedis.hset(bytes(item.key()), fields);
                }
                jedis.sendCommand(SearchCommand.SEARCH, request);
                nanos[writes] += System.nanoTime() - start;
            }
        }
        return (double) nanos[1] / nanos[0];
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
