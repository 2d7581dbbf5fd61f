package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How long a caller is still willing to wait. */
final class Wait {
    static final long FOREVER = Long.MAX_VALUE;

    final long startNanos = System.nanoTime();
    private final long limitNanos;

    /** An acquisition, which returns null if its time runs out. */
    interface Acquisition {
        @Nullable
        Hold take(Wait wait) throws InterruptedException;
    }

    private Wait(long limitNanos) {
        this.limitNanos = Math.max(0, limitNanos);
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
    static @Nullable Hold uninterruptibly(long limitNanos, Acquisition acquisition) {
        Wait wait = new Wait(limitNanos);
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return acquisition.take(wait);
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
        return Math.max(0, limitNanos - (System.nanoTime() - startNanos));
    }

    boolean isOver() {
        return remainingNanos() == 0;
    }

    /** Sleeps so long, or until the wait is over. */
    void pause(long nanos) throws InterruptedException {
        NANOSECONDS.sleep(Math.min(nanos, remainingNanos()));
    }
}
