package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Doubles;

/** The calls that have entered the slow log, for INFO. */
public final class SlowCalls {
    private long count;
    private long totalNanos;
    private long maxNanos;

    public void add(long nanos) {
        count++;
        totalNanos += nanos;
        maxNanos = Math.max(maxNanos, nanos);
    }

    public long count() {
        return count;
    }

    public String totalMillis() {
        return millis(totalNanos);
    }

    public String maxMillis() {
        return millis(maxNanos);
    }

    public void reset() {
        count = 0;
        totalNanos = 0;
        maxNanos = 0;
    }

    private static String millis(long nanos) {
        return Doubles.fixed((double) nanos / 1e6, 2);
    }
}
