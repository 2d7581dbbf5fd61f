package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import java.util.concurrent.TimeUnit;

/**
 * How much data the heap can take from one server: its part of the budget, or less if the heap is crowded, as when a host
 * application needs more than the budget leaves it.
 */
final class DataLimit {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final MemoryBudget.Account memory;
    /** The heap is looked at each time the data has grown by this much. */
    private final long stepBytes;

    private long checkedAt;
    private long crowdedAt = Long.MAX_VALUE;
    private long crowdedSince;

    DataLimit(MemoryBudget.Account memory) {
        this.memory = memory;
        stepBytes = memory.budget().heapBytes() / 256;
    }

    /** The most that this server may hold, given that it holds {@code used} now. */
    long limit(long used) {
        long share = memory.claim(Share.DATA, used);
        if (Math.abs(used - checkedAt) > stepBytes) {
            boolean grew = used > checkedAt;
            checkedAt = used;
            if (grew && used < Math.min(crowdedAt, share) && Heap.isCrowded()) {
                crowdedAt = used;
                crowdedSince = System.nanoTime();
            }
        }
        if (crowdedAt != Long.MAX_VALUE && System.nanoTime() - crowdedSince > RETRY_NANOS) {
            crowdedSince = System.nanoTime();
            // Measuring the heap is costly, so it is measured again only while the data is still near the limit.
            crowdedAt = used > crowdedAt - stepBytes && Heap.isCrowded() ? crowdedAt : Long.MAX_VALUE;
        }
        if (used >= crowdedAt) {
            long room = Heap.uncrowdedBytes(); // A collection may have made some since.
            crowdedAt = room > stepBytes ? used + room : crowdedAt;
        }
        return Math.min(crowdedAt, share);
    }
}
