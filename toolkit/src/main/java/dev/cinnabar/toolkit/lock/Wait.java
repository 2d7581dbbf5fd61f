package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.async.Lazy;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** How long a caller is still willing to wait. */
final class Wait {
    static final long FOREVER = Long.MAX_VALUE;

    private final long limitNanos;
    private boolean started;
    private long startNanos;

    private Wait(long limitNanos) {
        this.limitNanos = Math.max(0, limitNanos);
        if (isTimed()) {
            start();
        }
    }

    /** Reading the timer is a hundredth of an in-process lock, and most waits are endless or none. */
    private boolean isTimed() {
        return limitNanos != FOREVER && limitNanos != 0;
    }

    /** Notes that the wait has begun, unless that is known already, and returns when. */
    long start() {
        if (!started) {
            started = true;
            startNanos = System.nanoTime();
        }
        return startNanos;
    }

    static Wait of(Duration limit) {
        return new Wait(NANOSECONDS.convert(limit));
    }

    static Wait interruptible(Duration limit) throws InterruptedException {
        return interruptible(NANOSECONDS.convert(limit));
    }

    static Wait interruptible(long limitNanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return new Wait(limitNanos);
    }

    /** Starts again after each interrupt, and restores the flag at the end. */
    static Optional<Hold> uninterruptibly(long limitNanos, Function<Wait, Lazy<Optional<Hold>>> acquisition) {
        Wait wait = new Wait(limitNanos);
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return acquisition.apply(wait).awaitInterruptibly();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    long remainingNanos() {
        return isTimed() ? Math.max(0, limitNanos - (System.nanoTime() - startNanos)) : limitNanos;
    }

    boolean isOver() {
        return remainingNanos() == 0;
    }

    /** So long, or less if the wait is over sooner. */
    long cap(long nanos) {
        return Math.min(nanos, remainingNanos());
    }
}
