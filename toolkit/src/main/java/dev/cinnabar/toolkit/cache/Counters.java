package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.util.concurrent.atomic.LongAdder;

/** One cache's meters. */
final class Counters {
    final LongAdder localHits;
    final LongAdder redisHits;
    final LongAdder sharedLoads;
    final LongAdder filterRejections;
    final LongAdder misses;
    final Metrics.Timer loads;
    final LongAdder loadFailures;
    final LongAdder rejectedLoads;
    final LongAdder droppedFills;
    final LongAdder staleServed;
    final LongAdder degradedReads;
    final LongAdder unreadableEntries;
    final LongAdder unstorableValues;
    final LongAdder failedInvalidations;

    Counters(Metrics metrics, String cache) {
        localHits = metrics.counter(HitCounter::new, "cache.reads", "cache", cache, "result", "local");
        redisHits = metrics.counter("cache.reads", "cache", cache, "result", "redis");
        sharedLoads = metrics.counter("cache.reads", "cache", cache, "result", "shared");
        filterRejections = metrics.counter("cache.reads", "cache", cache, "result", "filtered");
        misses = metrics.counter("cache.reads", "cache", cache, "result", "miss");
        loads = metrics.timer("cache.loads", "cache", cache);
        loadFailures = metrics.counter("cache.loads.failed", "cache", cache);
        rejectedLoads = metrics.counter("cache.loads.rejected", "cache", cache);
        droppedFills = metrics.counter("cache.fills.dropped", "cache", cache);
        staleServed = metrics.counter("cache.stale.served", "cache", cache);
        degradedReads = metrics.counter("cache.reads.degraded", "cache", cache);
        unreadableEntries = metrics.counter("cache.entries.unreadable", "cache", cache);
        unstorableValues = metrics.counter("cache.values.unstorable", "cache", cache);
        failedInvalidations = metrics.counter("cache.invalidations.failed", "cache", cache);
    }

    CacheStats snapshot(long pendingInvalidations, long localSize) {
        return new CacheStats(
                localHits.sum(),
                redisHits.sum(),
                sharedLoads.sum(),
                filterRejections.sum(),
                misses.sum(),
                loads.count(),
                loadFailures.sum(),
                rejectedLoads.sum(),
                droppedFills.sum(),
                staleServed.sum(),
                degradedReads.sum(),
                unreadableEntries.sum(),
                failedInvalidations.sum(),
                pendingInvalidations,
                localSize,
                unstorableValues.sum());
    }
}
