package dev.cinnabar.shop.lab;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.CacheStats;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.cache.CacheManager;
import org.springframework.stereotype.Component;

/** What this instance's caches and database have done, for the shop and the experiments together. */
@Component
class Traffic {
    record Totals(long millis, long localHits, long redisHits, long queries) {}

    private final CacheManager shopCaches;
    private final CountingJdbcTemplate database;
    private final Set<Cache<?, ?>> labCaches = new HashSet<>();
    private long otherLocalHits;
    private long otherRedisHits;

    Traffic(CacheManager shopCaches, CountingJdbcTemplate database) {
        this.shopCaches = shopCaches;
        this.database = database;
    }

    synchronized void watch(Cache<?, ?> cache) {
        labCaches.add(cache);
    }

    /** Keeps the cache's counts, so that the totals never fall. */
    synchronized void retire(Cache<?, ?> cache) {
        labCaches.remove(cache);
        otherLocalHits += cache.stats().localHits();
        otherRedisHits += cache.stats().redisHits();
    }

    synchronized void countPlainRedisHit() {
        otherRedisHits++;
    }

    synchronized Totals totals() {
        List<Cache<?, ?>> caches = new ArrayList<>(labCaches);
        for (String name : shopCaches.getCacheNames()) {
            caches.add((Cache<?, ?>) requireNonNull(shopCaches.getCache(name)).getNativeCache());
        }
        List<CacheStats> stats = caches.stream().map(Cache::stats).toList();
        return new Totals(
                System.currentTimeMillis(),
                otherLocalHits + stats.stream().mapToLong(CacheStats::localHits).sum(),
                otherRedisHits + stats.stream().mapToLong(CacheStats::redisHits).sum(),
                database.statements());
    }
}
