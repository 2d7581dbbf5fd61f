package dev.cinnabar.toolkit.queue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;

/** The settings of a {@link Worker}. */
public interface WorkerBuilder<T> {
    /** How many threads run the handler. The default is 1. */
    WorkerBuilder<T> concurrency(int threads);

    /** How long after this worker dies its messages go to others. It is extended while it lives. The default is 30 s. */
    WorkerBuilder<T> visibilityTimeout(Duration timeout);

    /** After how many deliveries a message becomes a dead letter. The default is 10. */
    WorkerBuilder<T> maxAttempts(int attempts);

    /** The pause after a first failure, which doubles up to the longest. The defaults are 1 s and 5 minutes. */
    WorkerBuilder<T> backoff(Duration first, Duration longest);

    /** How long closing waits for running handlers before it interrupts them. The default is 30 s. */
    WorkerBuilder<T> shutdownGrace(Duration grace);

    default Worker start(Handler<Message<T>> handler) {
        requireNonNull(handler, "handler");
        return startBatches(1, batch -> handler.handle(batch.get(0)));
    }

    /**
     * Hands over as many messages as are due, up to {@code maxSize}. They succeed or fail together. Retries come one at a
     * time, so that a bad message does not take its batch to the dead letters.
     */
    Worker startBatches(int maxSize, Handler<List<Message<T>>> handler);
}
