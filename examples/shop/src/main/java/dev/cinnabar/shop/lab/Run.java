package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.CacheBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** One run of an experiment: its view of the database, its two kinds of cache, and the load that they caused. */
final class Run implements AutoCloseable {
    static final int ITEMS = 200;
    static final Duration QUERY_TIME = Duration.ofMillis(30);

    private final CountingJdbcTemplate database;
    private final Traffic traffic;
    private final List<Cache<Long, String>> caches = new ArrayList<>();
    private final LongAdder queries = new LongAdder();
    private final AtomicLong running = new AtomicLong();
    private final LongAccumulator mostAtOnce = new LongAccumulator(Math::max, 0);

    Run(CountingJdbcTemplate database, Traffic traffic) {
        this.database = database;
        this.traffic = traffic;
    }

    static List<Long> ids() {
        return LongStream.range(0, ITEMS).boxed().toList();
    }

    static String nameOf(long id) {
        return "Item " + id;
    }

    /** Reads a row. The pause stands for a costly query, since this table is too small to be slow. */
    @Nullable
    String query(long id) {
        queries.increment();
        mostAtOnce.accumulate(running.incrementAndGet());
        try {
            Crowd.pause(QUERY_TIME);
            return JdbcClient.create(database)
                    .sql("SELECT name FROM lab_items WHERE id = ?")
                    .param(id)
                    .query(String.class)
                    .optional()
                    .orElse(null);
        } finally {
            running.decrementAndGet();
        }
    }

    PlainCache plainCache(StringRedisTemplate redis, Duration lifetime) {
        return new PlainCache(redis, lifetime, this, traffic);
    }

    /** Builds an empty cache, which closes with the run. */
    Cache<Long, String> cache(CacheBuilder<Long, String> builder) {
        Cache<Long, String> cache = builder.build();
        caches.add(cache);
        traffic.watch(cache);
        cache.clear();
        return cache;
    }

    static void warm(Cache<Long, String> cache, List<Long> ids) {
        cache.warmUp(ids, ITEMS, missing -> missing.stream().collect(Collectors.toMap(id -> id, Run::nameOf)));
    }

    Map<String, Long> load() {
        Map<String, Long> figures = new LinkedHashMap<>();
        figures.put("Database queries", queries.sum());
        figures.put("Most queries at once", mostAtOnce.get());
        return figures;
    }

    @Override
    public void close() {
        for (Cache<Long, String> cache : caches) {
            traffic.retire(cache);
            cache.close();
        }
    }
}
