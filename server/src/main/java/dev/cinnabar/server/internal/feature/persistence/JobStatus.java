package dev.cinnabar.server.internal.feature.persistence;

import java.util.concurrent.TimeUnit;

/** The runs and failures of one kind of background job, for INFO and for backing off after a failure. */
final class JobStatus {
    private long startedAt;
    private long endedAt;
    private boolean running;
    private long lastSeconds = -1;
    private int failuresInARow;
    private long count;

    void start() {
        running = true;
        startedAt = System.nanoTime();
        count++;
    }

    void end(boolean succeeded) {
        lastSeconds = running ? currentSeconds() : lastSeconds;
        endedAt = System.nanoTime();
        failuresInARow = succeeded ? 0 : failuresInARow + 1;
        running = false;
    }

    void cancel() {
        running = false;
    }

    void resetCount() {
        count = 0;
    }

    boolean isRunning() {
        return running;
    }

    /** Whether enough time has passed since the last failure: one second, and twice as long after each further one. */
    boolean mayRetry(long maxSeconds) {
        long seconds = Math.min(maxSeconds, (1L << Math.min(failuresInARow, 10)) / 2);
        return failuresInARow == 0 || System.nanoTime() - endedAt >= TimeUnit.SECONDS.toNanos(seconds);
    }

    long currentSeconds() {
        return running ? TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedAt) : -1;
    }

    long lastSeconds() {
        return lastSeconds;
    }

    int failuresInARow() {
        return failuresInARow;
    }

    long count() {
        return count;
    }

    String status() {
        return failuresInARow == 0 ? "ok" : "err";
    }
}
