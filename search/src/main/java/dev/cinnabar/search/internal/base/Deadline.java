package dev.cinnabar.search.internal.base;

import dev.cinnabar.server.extension.ErrorReply;
import java.util.concurrent.TimeUnit;

/** The time at which a query gives up. Each loop whose length depends on the data checks it. */
public final class Deadline {
    private static final long FOREVER = Long.MAX_VALUE / 4;
    private static final int STEPS_PER_CHECK = 64;

    /** Ends a query that has run out of time. */
    public static final class Passed extends ErrorReply {
        private static final long serialVersionUID = 1;

        public Passed() {
            super("Timeout limit was reached");
        }
    }

    private final long endNanos;
    private final Runnable otherCheck;
    private int steps;

    private Deadline(long nanos, Runnable otherCheck) {
        this.otherCheck = otherCheck;
        endNanos = System.nanoTime() + nanos;
    }

    /** Starts a time limit, where 0 means none. {@code otherCheck} throws if there is another reason to give up. */
    public static Deadline afterMillis(long millis, Runnable otherCheck) {
        return new Deadline(
                millis == 0 ? FOREVER : Math.min(FOREVER, TimeUnit.MILLISECONDS.toNanos(millis)), otherCheck);
    }

    public long remainingNanos() {
        return endNanos - System.nanoTime();
    }

    public void check() {
        otherCheck.run();
        if (remainingNanos() < 0) {
            throw new Passed();
        }
    }

    /** Checks now and then, for a loop whose steps cost about as much as a look at the clock. */
    public void step() {
        if (++steps % STEPS_PER_CHECK == 0) {
            check();
        }
    }
}
