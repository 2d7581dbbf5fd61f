package dev.cinnabar.toolkit.queue;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.List;

/** The settings of a {@link Worker}. */
public final class WorkerBuilder<T> {
    private final Redis redis;
    private final QueueKeys keys;
    private final Codec<T> codec;
    private int concurrency = 1;
    private long visibilityMillis = 30_000;
    private int maxAttempts = 10;
    private long firstBackoffMillis = 1000;
    private long longestBackoffMillis = 300_000;
    private long graceMillis = 30_000;

    WorkerBuilder(Redis redis, QueueKeys keys, Codec<T> codec) {
        this.redis = redis;
        this.keys = keys;
        this.codec = codec;
    }

    /** How many threads run the handler. The default is 1. */
    public WorkerBuilder<T> concurrency(int threads) {
        concurrency = (int) Arguments.between("concurrency", threads, 1, 1000);
        return this;
    }

    /** How long after this worker dies its messages go to others. It is extended while it lives. The default is 30 s. */
    public WorkerBuilder<T> visibilityTimeout(Duration timeout) {
        visibilityMillis = Arguments.positiveMillis("visibilityTimeout", timeout);
        return this;
    }

    /** After how many deliveries a message becomes a dead letter. The default is 10. */
    public WorkerBuilder<T> maxAttempts(int attempts) {
        maxAttempts = Arguments.positive("maxAttempts", attempts);
        return this;
    }

    /** The pause after a first failure, which doubles up to the longest. The defaults are 1 s and 5 minutes. */
    public WorkerBuilder<T> backoff(Duration first, Duration longest) {
        if (first.compareTo(longest) > 0) {
            throw new IllegalArgumentException("The first back-off, " + first + ", exceeds the longest, " + longest);
        }
        firstBackoffMillis = Arguments.millis("backoff", first);
        longestBackoffMillis = Arguments.millis("backoff", longest);
        return this;
    }

    /** How long closing waits for running handlers before it interrupts them. The default is 30 s. */
    public WorkerBuilder<T> shutdownGrace(Duration grace) {
        graceMillis = Arguments.millis("shutdownGrace", grace);
        return this;
    }

    public Worker start(Handler<Message<T>> handler) {
        requireNonNull(handler, "handler");
        return startBatches(1, batch -> handler.handle(batch.get(0)));
    }

    /**
     * Hands over as many messages as are due, up to {@code maxSize}. They succeed or fail together. Retries come one at a
     * time, so that a bad message does not take its batch to the dead letters.
     */
    public Worker startBatches(int maxSize, Handler<List<Message<T>>> handler) {
        Arguments.between("maxSize", maxSize, 1, Arguments.MAX_BATCH);
        WorkerSettings settings = new WorkerSettings(
                concurrency,
                maxSize,
                visibilityMillis,
                maxAttempts,
                firstBackoffMillis,
                longestBackoffMillis,
                graceMillis);
        return new QueueWorker<>(redis, keys, codec, settings, requireNonNull(handler, "handler")).start();
    }
}
