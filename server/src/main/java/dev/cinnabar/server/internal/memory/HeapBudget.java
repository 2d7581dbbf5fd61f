package dev.cinnabar.server.internal.memory;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much data the JVM's heap can take from one server. All servers in the JVM draw on one budget, 60% of the heap; the
 * rest is for free space between entries, buffers, scripts and the collector. A host application may need more than that
 * rest, so growth also stops when the heap as a whole is still nearly full after a collection.
 */
final class HeapBudget {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long BUDGET_BYTES = Math.max(HEAP_BYTES / 4, HEAP_BYTES / 10 * 6 - (8 << 20));
    private static final long CROWDED_BYTES = HEAP_BYTES / 100 * 82;
    /** The heap is looked at each time the data has changed by this much. */
    private static final long STEP_BYTES = HEAP_BYTES / 256;

    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);
    /** The one thing that servers share, because they share the heap. */
    private static final AtomicLong CLAIMED_BYTES = new AtomicLong();

    private long claimed;
    private long crowdedAt = Long.MAX_VALUE;
    private long crowdedSince;

    /** The most that this server may hold, given that it holds {@code used} now. */
    long limit(long used) {
        if (Math.abs(used - claimed) > STEP_BYTES) {
            boolean grew = used > claimed;
            CLAIMED_BYTES.addAndGet(used - claimed);
            claimed = used;
            if (grew && used < Math.min(crowdedAt, share()) && isCrowded()) {
                crowdedAt = used;
                crowdedSince = System.nanoTime();
            }
        }
        if (crowdedAt != Long.MAX_VALUE && System.nanoTime() - crowdedSince > RETRY_NANOS) {
            crowdedSince = System.nanoTime();
            // Only a server that is at the limit is worth another collection.
            crowdedAt = used > crowdedAt - STEP_BYTES && isCrowded() ? crowdedAt : Long.MAX_VALUE;
        }
        return Math.min(crowdedAt, share());
    }

    void release() {
        CLAIMED_BYTES.addAndGet(-claimed);
        claimed = 0;
    }

    /** Even beside full servers, a server can hold one step. */
    private long share() {
        return Math.max(STEP_BYTES, BUDGET_BYTES - (CLAIMED_BYTES.get() - claimed));
    }

    /** Asks the cheap questions first. A collection is forced only when the JVM is about to need one anyway. */
    private static boolean isCrowded() {
        if (heapInUse() < CROWDED_BYTES || longLivedBytes() < CROWDED_BYTES / 4 * 3) {
            return false;
        }
        System.gc();
        return heapInUse() > CROWDED_BYTES - STEP_BYTES * 8;
    }

    private static long heapInUse() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    /** Only the pools of old objects support thresholds. */
    private static long longLivedBytes() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                .mapToLong(pool -> pool.getUsage().getUsed())
                .sum();
    }
}
