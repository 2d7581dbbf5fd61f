package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.Redis;

/** {@link System#nanoTime} as of the last tick. Asking the system would cost more than the rest of a local hit. */
final class CoarseClock {
    static final long TICK_NANOS = MILLISECONDS.toNanos(50);

    volatile long nanos = System.nanoTime();

    CoarseClock(Redis redis) {
        var unused = redis.scheduler()
                .scheduleWithFixedDelay(() -> nanos = System.nanoTime(), TICK_NANOS, TICK_NANOS, NANOSECONDS);
    }
}
