package dev.cinnabar.toolkit.internal.transport;

/**
 * Decides when a reader polls for a reply before it sleeps. A server on the same host answers in about the time that it
 * takes to put a thread to sleep and wake it again. A poll that finds nothing is wasted, as with a distant server or no
 * free core, so each of those doubles the number of waits that go without one. It belongs to the reader.
 */
final class BusyPolling {
    static final long LIMIT_NANOS = 50_000;
    private static final int MAX_BACKOFF = 4096;

    /** The backoff shrinks slowly, so polling stays frequent only while nine polls in ten succeed. */
    private static final int SUCCESSES_PER_HALVING = 8;

    private final boolean hasOtherCore;
    private int backoff;
    private int waitsToSkip;
    private int successes;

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
            waitsToSkip = backoff;
            backoff = Math.min(MAX_BACKOFF, Math.max(1, 2 * backoff));
            successes = 0;
        } else if (++successes == SUCCESSES_PER_HALVING) {
            backoff /= 2;
            successes = 0;
        }
    }
}
