package dev.cinnabar.server.internal.engine;

import org.jspecify.annotations.Nullable;

/** One command's counts for INFO. */
public final class CommandStats {
    long calls;
    long nanos;
    long rejected;
    long failed;

    private final SlowCalls slowCalls = new SlowCalls();
    private @Nullable Histogram histogram;
    private long recordedCalls;
    private long recordedNanos;

    public long calls() {
        return calls;
    }

    public long nanos() {
        return nanos;
    }

    public long rejected() {
        return rejected;
    }

    public long failed() {
        return failed;
    }

    public SlowCalls slowCalls() {
        return slowCalls;
    }

    /** Adds a measured call to the histogram. */
    public void record(long callNanos) {
        record(callNanos, 1);
    }

    /**
     * The durations so far, or null if there are none. With {@code credit} the calls that were not recorded count at
     * their mean, so the quick ones need no work of their own; without it they are left out for good.
     */
    public @Nullable Histogram histogram(boolean credit) {
        long missing = calls - recordedCalls;
        if (credit && missing > 0) {
            record(Math.max(0, nanos - recordedNanos) / missing, missing);
        }
        recordedCalls = calls;
        recordedNanos = nanos;
        return histogram;
    }

    private void record(long callNanos, long count) {
        if (histogram == null) {
            histogram = new Histogram();
        }
        histogram.add(callNanos, count);
        recordedCalls += count;
        recordedNanos += callNanos * count;
    }

    public void reset() {
        slowCalls.reset();
        histogram = null;
        recordedCalls = 0;
        recordedNanos = 0;
        calls = 0;
        nanos = 0;
        rejected = 0;
        failed = 0;
    }
}
