package dev.cinnabar.toolkit.queue;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.util.List;

final class QueueWorkerBuilder<T> implements WorkerBuilder<T> {
    private final Redis redis;
    private final QueueKeys keys;
    private final Codec<T> codec;
    private int concurrency = 1;
    private long visibilityMillis = 30_000;
    private int maxAttempts = 10;
    private long firstBackoffMillis = 1000;
    private long longestBackoffMillis = 300_000;
    private long graceMillis = 30_000;

    QueueWorkerBuilder(Redis redis, QueueKeys keys, Codec<T> codec) {
        this.redis = redis;
        this.keys = keys;
        this.codec = codec;
    }

    @Override
    public WorkerBuilder<T> concurrency(int threads) {
        concurrency = (int) Arguments.between("concurrency", threads, 1, 1000);
        return this;
    }

    @Override
    public WorkerBuilder<T> visibilityTimeout(Duration timeout) {
        visibilityMillis = Arguments.positiveMillis("visibilityTimeout", timeout);
        return this;
    }

    @Override
    public WorkerBuilder<T> maxAttempts(int attempts) {
        maxAttempts = Arguments.positive("maxAttempts", attempts);
        return this;
    }

    @Override
    public WorkerBuilder<T> backoff(Duration first, Duration longest) {
        if (first.compareTo(longest) > 0) {
            throw new IllegalArgumentException("The first back-off, " + first + ", exceeds the longest, " + longest);
        }
        firstBackoffMillis = Arguments.millis("backoff", first);
        longestBackoffMillis = Arguments.millis("backoff", longest);
        return this;
    }

    @Override
    public WorkerBuilder<T> shutdownGrace(Duration grace) {
        graceMillis = Arguments.millis("shutdownGrace", grace);
        return this;
    }

    @Override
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
