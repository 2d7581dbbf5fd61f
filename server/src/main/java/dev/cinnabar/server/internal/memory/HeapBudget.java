package dev.cinnabar.server.internal.memory;

import dev.cinnabar.server.internal.bytes.Heap;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much data the JVM's heap can take from one server. All servers in the JVM draw on {@link Heap#DATA_BYTES}. A host
 * application may need more than the rest, so growth also stops when the heap is still nearly full after a collection.
 */
final class HeapBudget {

    /** The heap is looked at each time the data has changed by this much. */
    private static final long STEP_BYTES = Heap.MAX_BYTES / 256;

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
        return Math.max(STEP_BYTES, Heap.DATA_BYTES - (CLAIMED_BYTES.get() - claimed));
    }

    /** Asks the cheap questions first. A collection is forced only when the JVM is about to need one anyway. */
    private static boolean isCrowded() {
        if (Heap.usedBytes() < Heap.CROWDED_BYTES || longLivedBytes() < Heap.CROWDED_BYTES / 4 * 3) {
            return false;
        }
        System.gc();
        return Heap.usedBytes() > Heap.CROWDED_BYTES - STEP_BYTES * 8;
    }

    /** Only the pools of old objects support thresholds. */
    static long longLivedBytes() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                .mapToLong(pool -> pool.getUsage().getUsed())
                .sum();
    }
}
