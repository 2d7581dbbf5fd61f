package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.internal.cache.CacheAccess;
import dev.cinnabar.toolkit.cache.CacheStats;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.ObjectProvider;

/** The meters that Spring Boot gives a Redis cache, with its names and tags, so that dashboards keep working. */
final class CacheMeters implements MeterBinder, AutoCloseable {
    private final ObjectProvider<CacheFactory> factory;
    private final List<Runnable> removals = new CopyOnWriteArrayList<>();

    CacheMeters(ObjectProvider<CacheFactory> factory) {
        this.factory = factory;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        // A name has one cache for each tenant, if its key prefix depends on the caller.
        Map<String, Set<CacheAccess>> byName = new ConcurrentHashMap<>();
        factory.ifAvailable(caches -> caches.watch(access -> {
            String name = access.cache().name();
            // CinnabarMetrics logs it when there are too many names.
            if (byName.size() < Metrics.MAX_NAMES || byName.containsKey(name)) {
                byName.computeIfAbsent(name, unused -> register(registry, name)).add(access);
            }
        }));
    }

    private Set<CacheAccess> register(MeterRegistry registry, String name) {
        Set<CacheAccess> caches = ConcurrentHashMap.newKeySet();
        Tags tags = Tags.of("cache", name, "name", name, "cache.manager", "cacheManager");
        for (var counter : List.of(
                sum("cache.gets", caches, CacheMeters::hits).tag("result", "hit"),
                sum("cache.gets", caches, each -> each.cache().stats().misses()).tag("result", "miss"),
                sum("cache.puts", caches, CacheAccess::putCount),
                sum("cache.removals", caches, CacheAccess::removalCount))) {
            FunctionCounter meter = counter.tags(tags).register(registry);
            removals.add(() -> registry.remove(meter));
        }
        return caches;
    }

    private static FunctionCounter.Builder<Set<CacheAccess>> sum(
            String name, Set<CacheAccess> caches, ToLongFunction<CacheAccess> count) {
        return FunctionCounter.builder(
                name, caches, all -> (double) all.stream().mapToLong(count).sum());
    }

    /** A registry may outlive the application, and its meters would keep the application's classes. */
    @Override
    public void close() {
        removals.forEach(Runnable::run);
    }

    private static long hits(CacheAccess access) {
        CacheStats stats = access.cache().stats();
        return stats.localHits() + stats.redisHits() + stats.sharedLoads() + stats.filterRejections();
    }
}
