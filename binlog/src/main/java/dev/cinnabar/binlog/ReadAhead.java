package dev.cinnabar.binlog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** Reads a connection on a thread of its own into a short queue, so that the reader can keep its lease while it waits. */
final class ReadAhead<T> {
    private final BlockingQueue<Optional<T>> queue = new ArrayBlockingQueue<>(256);
    private final Thread thread;
    private volatile @Nullable Throwable failure;
    private boolean ended;

    /** Hands each item to {@link #put}, until the connection ends. */
    interface Producer {
        void run() throws IOException, SQLException;
    }

    ReadAhead(Producer producer) {
        thread = new Thread(() -> run(producer), "cinnabar-binlog-events");
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    private void run(Producer producer) {
        try {
            producer.run();
        } catch (IOException | SQLException | RuntimeException | Error e) {
            failure = e;
        } finally {
            enqueue(Optional.empty());
        }
    }

    void put(T item) {
        enqueue(Optional.of(item));
    }

    private void enqueue(Optional<T> item) {
        try {
            queue.put(item);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    /** Records why the producer is about to end, for one that does not throw. */
    void fail(Throwable cause) {
        failure = cause;
    }

    /** Returns null if nothing came in time. After the last item it returns null once, so that a batch ends, and then throws. */
    @Nullable
    T next(Duration wait) throws IOException, InterruptedException {
        if (ended) {
            Throwable cause = failure;
            throw new IOException(cause == null ? "the database closed the connection" : cause.getMessage(), cause);
        }
        Optional<T> item = queue.poll(wait.toMillis(), MILLISECONDS);
        if (item == null) {
            return null;
        }
        ended = item.isEmpty();
        return item.orElse(null);
    }

    /** The caller also closes the connection, which ends a read that is waiting. */
    void stop() {
        thread.interrupt();
    }
}
