package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.engine.Engine;
import java.util.function.LongSupplier;

/** How fast a count has grown over its last few samples. */
final class Rate {
    private static final int SAMPLES = 16;

    private final LongSupplier count;
    private final long[] counts = new long[SAMPLES];
    private final long[] times = new long[SAMPLES];
    private long taken;

    /** Samples {@code count} at each tick, and starts again at CONFIG RESETSTAT. */
    Rate(Engine engine, LongSupplier count) {
        this.count = count;
        engine.scheduler().everyTick(this::sample);
        engine.stats().onReset(() -> taken = 0);
    }

    double perSecond() {
        if (taken < 2) {
            return 0;
        }
        int newest = (int) ((taken - 1) % SAMPLES);
        int oldest = taken < SAMPLES ? 0 : (int) (taken % SAMPLES);
        return (double) Math.max(0, counts[newest] - counts[oldest]) * 1e9 / (double) (times[newest] - times[oldest]);
    }

    String kilobytesPerSecond() {
        return Doubles.fixed(perSecond() / 1024, 2);
    }

    private void sample() {
        int at = (int) (taken++ % SAMPLES);
        counts[at] = count.getAsLong();
        times[at] = System.nanoTime();
    }
}
