package dev.cinnabar.toolkit.internal;

/** A source of work for the user's handlers. A closing client stops all of them before it waits for any. */
public interface WorkSource {
    /** Begins no more work. It does not block, and may be repeated. */
    void stop();

    /**
     * Waits for the handlers that were running at {@link #stop}, and interrupts those that outlast the limit or their own
     * grace. A handler that calls this does not wait for itself.
     */
    void awaitHandlers(long limitNanos);
}
