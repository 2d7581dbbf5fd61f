package dev.cinnabar.toolkit.internal.connection;

/**
 * Decides when a reader polls for a reply before it sleeps. A server on the same host answers in about the time that it
 * takes to put a thread to sleep and wake it again. A poll that finds nothing is wasted, as with a distant server or no
 * free core, so a few of those double the number of waits that go without one. Only the reader, or a thread that may
 * become it, uses this.
 */
final class BusyPolling {
    static final long LIMIT_NANOS = 50_000;
    private static final int MAX_BACKOFF = 4096;

    /** The first poll after a pause may fail only because the threads that did the waiting are still about. */
    private static final int MISSES_PER_PAUSE = 3;

    /** It takes so many in a row, so polling goes on only while most polls succeed. */
    private static final int SUCCESSES_PER_HALVING = 8;

    private final boolean hasOtherCore;
    private int backoff;
    private int waitsToSkip;
    private int successes;
    private int misses;

    BusyPolling(int cores) {
        hasOtherCore = cores > 1;
    }

    /** Whether this wait is to begin with a poll. If so, {@link #record} must follow. */
    boolean isDue() {
        if (waitsToSkip > 0) {
            waitsToSkip--;
            return false;
        }
        return hasOtherCore;
    }

    void record(boolean foundBytes) {
        if (!foundBytes) {
            successes = 0;
            if (++misses == MISSES_PER_PAUSE) {
                misses = 0;
                backoff = Math.min(MAX_BACKOFF, Math.max(1, 2 * backoff));
                waitsToSkip = backoff;
            }
        } else if (++successes == SUCCESSES_PER_HALVING) {
            misses = 0;
            backoff /= 2;
            successes = 0;
        }
    }
}
