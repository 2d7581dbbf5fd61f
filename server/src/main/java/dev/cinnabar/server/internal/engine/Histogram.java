package dev.cinnabar.server.internal.engine;

import java.util.Arrays;

/** Counts durations in 16 steps per doubling, so a percentile is at most a sixteenth too high. */
public final class Histogram {
    private static final int STEP_BITS = 4;
    /** About a minute. Longer durations count as this. */
    private static final long MAX_NANOS = (1L << 36) - 1;

    private final long[] counts = new long[bucket(MAX_NANOS) + 1];
    private long total;

    void add(long nanos, long count) {
        counts[bucket(Math.min(nanos, MAX_NANOS))] += count;
        total += count;
    }

    public long total() {
        return total;
    }

    /** The duration that {@code percent} of the calls did not exceed. */
    public long percentileNanos(double percent) {
        long missing = Math.max(1, (long) Math.ceil((double) total * percent / 100));
        int bucket = 0;
        for (; bucket < counts.length - 1 && counts[bucket] < missing; bucket++) {
            missing -= counts[bucket];
        }
        int shift = Math.max(0, (bucket >> STEP_BITS) - 1);
        return ((bucket - (shift << STEP_BITS) + 1L) << shift) - 1;
    }

    /** The number of calls that took less than {@code nanos}, which is a power of two. */
    public long countBelow(long nanos) {
        return Arrays.stream(counts, 0, Math.min(bucket(nanos), counts.length)).sum();
    }

    private static int bucket(long nanos) {
        int shift = Math.max(0, Long.SIZE - 1 - STEP_BITS - Long.numberOfLeadingZeros(nanos));
        return (shift << STEP_BITS) + (int) (nanos >> shift);
    }
}
