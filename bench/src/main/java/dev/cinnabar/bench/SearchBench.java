package dev.cinnabar.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.bench.SearchData.Item;
import dev.cinnabar.server.CinnabarServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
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
 * Compares search over TCP with Lucene used directly: {@code bench/toolkit search [documents [seconds]]}. Each index is built
 * once. The two take turns query by query, for a round of so many seconds to warm up and for another whose medians are
 * reported.
 */
public final class SearchBench {
    private static final int WARM_UP_DOCUMENTS = 2000;
    private static final int RECALL_QUERIES = 100;

    @FunctionalInterface
    private interface Direct {
        List<String> run(Item probe) throws IOException;
    }

    private record Kind(String title, Function<Item, String> query, String options, Direct direct) {}

    private final SearchData data = new SearchData();
    private final Jedis jedis;
    private final List<Item> items;
    private final long roundNanos;

    private SearchBench(Jedis jedis, int documents, double seconds) {
        this.jedis = jedis;
        roundNanos = (long) (seconds * 1e9);
        items = new ArrayList<>(
                IntStream.range(0, documents).mapToObj(data::item).toList());
    }

    public static void main(String[] arguments) throws Exception {
        int documents = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 100_000;
        double seconds = arguments.length > 1 ? Double.parseDouble(arguments[1]) : 4;
        try (CinnabarServer server = CinnabarServer.start();
                Jedis jedis = new Jedis(server.host(), server.port(), 600_000)) {
            new SearchBench(jedis, documents, seconds).run();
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
            System.out.printf("Lucene has built its index in %.0f s.%n", items.size() / luceneRate);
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
            printRecall(kinds.get(0));
            System.out.println(
                    "| Query | Lucene, µs | Server, µs | Round trip, µs | Times Lucene, less the round trip |");
            System.out.println("|---|--:|--:|--:|--:|");
            for (Kind kind : kinds) {
                compare(kind);
                System.out.printf("| %s | %s |%n", kind.title(), compare(kind));
            }
            // Last, since the writes leave the server with more segments than Lucene.
            System.out.printf("%n| Query | Write and query, in queries |%n|---|--:|%n");
            for (Kind kind : kinds) {
                double plain = meanNanos(kind, false);
                System.out.printf("| %s | %.1f |%n", kind.title(), meanNanos(kind, true) / plain);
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
            Thread.sleep(200);
        } while (Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().startsWith("Lucene Merge")));
        Thread.sleep(300);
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

    private void printRecall(Kind kind) throws IOException {
        long direct = 0;
        long served = 0;
        for (int i = 0; i < RECALL_QUERIES; i++) {
            Item probe = data.item(-1);
            double[] similarity = items.stream()
                    .mapToDouble(item -> VectorUtil.dotProduct(item.vector(), probe.vector()))
                    .toArray();
            double tenth = Arrays.stream(similarity).sorted().toArray()[similarity.length - 10];
            Predicate<String> isNear = key -> similarity[Integer.parseInt(key.substring("doc:".length()))] >= tenth;
            direct += kind.direct().run(probe).stream().filter(isNear).count();
            served += search(kind, probe).stream().filter(isNear).count();
        }
        double wanted = 10.0 * RECALL_QUERIES;
        System.out.printf("Recall at 10: Lucene %.3f, the server %.3f.%n%n", direct / wanted, served / wanted);
    }

    private String compare(Kind kind) throws IOException {
        List<long[]> nanos = new ArrayList<>();
        for (long end = System.nanoTime() + roundNanos; System.nanoTime() - end < 0; ) {
            Item probe = data.item(-1);
            byte[][] request = request(kind, probe);
            long start = System.nanoTime();
            kind.direct().run(probe);
            long direct = System.nanoTime();
            jedis.ping();
            long trip = System.nanoTime();
            jedis.sendCommand(SearchCommand.SEARCH, request);
            nanos.add(new long[] {direct - start, System.nanoTime() - trip, trip - direct});
        }
        double[] micros = IntStream.range(0, 3)
                .mapToDouble(column ->
                        nanos.stream().mapToLong(row -> row[column]).sorted().toArray()[nanos.size() / 2] / 1e3)
                .toArray();
        return "%.0f | %.0f | %.0f | %.2f"
                .formatted(micros[0], micros[1], micros[2], (micros[1] - micros[2]) / micros[0]);
    }

    /** A mean, so that waits for the index count. Each write replaces a document's text, tag and price, and its vector. */
    private double meanNanos(Kind kind, boolean writes) throws InterruptedException {
        awaitMerges();
        long nanos = 0;
        int count = 0;
        for (long end = System.nanoTime() + roundNanos / 2; System.nanoTime() - end < 0; count++) {
            Item item = data.item(count % items.size());
            Map<byte[], byte[]> fields = fields(item);
            byte[][] request = request(kind, item);
            long start = System.nanoTime();
            if (writes) {
                jedis.hset(bytes(item.key()), fields);
            }
            jedis.sendCommand(SearchCommand.SEARCH, request);
            nanos += System.nanoTime() - start;
        }
        return (double) nanos / count;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
