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
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** One run of an experiment: its view of the database, its two kinds of cache, and the load that they caused. */
final class Run implements AutoCloseable {
    static final String QUERIES = "Database queries";
    private static final Duration QUERY_TIME = Duration.ofMillis(30);

    private final JdbcClient database;
    private final Traffic traffic;
    private final List<Cache<Long, String>> caches = new ArrayList<>();
    private final LongAdder queries = new LongAdder();
    private final AtomicLong running = new AtomicLong();
    private final LongAccumulator mostAtOnce = new LongAccumulator(Math::max, 0);

    Run(JdbcClient database, Traffic traffic) {
        this.database = database;
        this.traffic = traffic;
    }

    /** Runs one statement, as part of this run's load. */
    <T> T counted(Function<JdbcClient, T> statement) {
        queries.increment();
        mostAtOnce.accumulate(running.incrementAndGet());
        try {
            return statement.apply(database);
        } finally {
            running.decrementAndGet();
        }
    }

    /** Reads an item. The pause stands for a costly query, since this table is too small to be slow. */
    @Nullable
    String query(long id) {
        return counted(client -> {
                    Crowd.pause(QUERY_TIME);
                    return client.sql("SELECT name FROM lab_items WHERE id = ?")
                            .param(id)
                            .query(String.class)
                            .optional();
                })
                .orElse(null);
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
        cache.warmUp(ids, Items.COUNT, missing -> missing.stream().collect(Collectors.toMap(id -> id, Items::nameOf)));
    }

    long queries() {
        return queries.sum();
    }

    Map<String, Long> load() {
        Map<String, Long> figures = new LinkedHashMap<>();
        figures.put(QUERIES, queries());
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
