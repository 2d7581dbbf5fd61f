package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** Kinds of {@link Lazy} step that the cache's operations share. */
final class Steps {
    private Steps() {}

    /** Calls that leave together. It ends when all are done, whether or not they failed. */
    static <T> Lazy<List<CompletableFuture<T>>> each(Supplier<List<CompletableFuture<T>>> calls) {
        return Redis.lazily(() -> Redis.whenAllDone(calls.get()));
    }

    /** Work that has only a blocking form, as a Bloom filter's does. An asynchronous caller leaves it to a worker. */
    static <T> Lazy<T> blocking(Redis redis, Supplier<T> work) {
        return Lazy.step(work, () -> {
            try {
                return CompletableFuture.supplyAsync(work, redis.workers());
            } catch (RejectedExecutionException e) {
                throw new NotSentException("The client's workers are all busy, or it is closed", e);
            }
        });
    }

    /** The outcome of an application's stage. Cancelling ends the wait, and leaves the stage alone, as it may be shared. */
    static <T> Lazy<T> outcomeOf(Redis redis, CompletionStage<? extends T> stage) {
        CompletableFuture<Lazy<T>> outcome = new CompletableFuture<>();
        var unused = requireNonNull(stage, "The loader returned null instead of a stage")
                .whenComplete((value, failure) -> outcome.complete(
                        failure == null
                                ? Lazy.<T>of(value)
                                : Lazy.<T>failed(
                                        failure instanceof CompletionException && failure.getCause() != null
                                                ? failure.getCause()
                                                : failure)));
        return outcome.isDone()
                ? outcome.join()
                : redis.waitFor(outcome, Long.MAX_VALUE).then(done -> outcome.join());
    }
}
