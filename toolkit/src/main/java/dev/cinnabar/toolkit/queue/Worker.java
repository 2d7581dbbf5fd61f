package dev.cinnabar.toolkit.queue;

/**
 * A running consumer. It keeps the JVM alive until it or its client is closed.
 *
 * <p>A worker is woken by pub/sub and also looks every second, so no producer needs to be running. It extends its
 * messages' visibility time-out every third of that time, and an acknowledgement after the time-out is ignored. A
 * missing primitive field is allowed only if the class gives it a default other than 0 or false.
 *
 * <p>A worker prefetches about 5 ms of work, up to 500 messages or 4 MB, and gives those messages back if a slow
 * handler holds them up. A crash or a lost reply counts as an attempt for each of them. A handler that hangs keeps its
 * message.
 *
 * <p>While a worker runs, the meter {@code cinnabar.queue.messages} counts by {@code queue} and {@code outcome}:
 * {@code handled}, {@code retried} or {@code dead}.
 */
public interface Worker extends AutoCloseable {
    /** Begins no more messages, and gives back those that it took ahead. It does not wait for running handlers. */
    void pause();

    void resume();

    /**
     * Stops taking messages, gives back those not begun, and waits for running handlers and their acknowledgements.
     * Handlers that outlast the grace are interrupted, and their messages are delivered again. Called from this worker's
     * own handler, it does not wait.
     */
    @Override
    void close();
}
