package dev.cinnabar.toolkit.cache;

/**
 * What one instance's cache has done. Each key that is read is one of the first five.
 *
 * <p>The same counts are meters, tagged {@code cache}: {@code cinnabar.cache.reads} (by {@code result}: {@code local},
 * {@code redis}, {@code shared}, {@code filtered}, {@code miss}), and under {@code cinnabar.cache.}: {@code loads},
 * {@code loads.failed}, {@code loads.rejected}, {@code fills.dropped}, {@code stale.served}, {@code reads.degraded},
 * {@code entries.unreadable}, {@code values.unstorable}, {@code invalidations.failed}, {@code invalidations.pending}
 * and {@code local.size}.
 *
 * @param localHits answered in this process
 * @param redisHits answered by Redis
 * @param sharedLoads answered by a load that another caller in this process was running
 * @param filterRejections answered as absent by the Bloom filter
 * @param misses left to the loader, the fallback or the caller
 * @param loads calls of a loader and fills of a lookup, refreshes included; a batch is one
 * @param loadFailures loaders that threw
 * @param rejectedLoads loads refused by the bound on concurrent loads
 * @param droppedFills loaded or put values that were not cached, because another write may have overtaken them
 * @param staleServed expired values served because the database failed
 * @param degradedReads reads that went without Redis
 * @param unreadableEntries stored values that could not be decoded, and counted as misses
 * @param failedInvalidations invalidations and puts that Redis did not confirm at the first attempt
 * @param pendingInvalidations those that are being retried now
 * @param localSize about how many entries the local level holds now
 * @param unstorableValues values that the codec refused, and that were not cached
 */
public record CacheStats(
        long localHits,
        long redisHits,
        long sharedLoads,
        long filterRejections,
        long misses,
        long loads,
        long loadFailures,
        long rejectedLoads,
        long droppedFills,
        long staleServed,
        long degradedReads,
        long unreadableEntries,
        long failedInvalidations,
        long pendingInvalidations,
        long localSize,
        long unstorableValues) {

    /** The share of reads that needed no load of their own; 1 if there were none. */
    public double hitRate() {
        long hits = localHits + redisHits + sharedLoads + filterRejections;
        return misses == 0 ? 1 : (double) hits / (hits + misses);
    }
}
