package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.UnavailableException;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs work once per key, and gives its result to those who repeat the key. It is thread-safe.
 *
 * <p>A first run takes two round trips, a commit one more, and a repeat one. Deleting the Redis key that the log names
 * has the effect of {@code forget}.
 */
public interface IdempotentOperation<T> {
    /** Work whose result may be null. */
    @FunctionalInterface
    interface Work<T, E extends Throwable> {
        @Nullable
        T run() throws E;
    }

    /**
     * Returns the key's remembered result, or runs the work on this thread and remembers what it returns. If the work
     * throws, it is taken to have had no effect, and the key is free again. A {@link
     * dev.cinnabar.toolkit.lock.LockLostException} comes after the work, so it leaves the key in doubt.
     *
     * @throws InProgressException if the key's work is running now
     * @throws InDoubtException if an earlier run may have taken effect, but left no result
     * @throws UnavailableException if Redis is down; the work has not run
     * @throws CodecException if the result cannot be stored or read; the work has run, and will not run again
     */
    default <E extends Throwable> @Nullable T run(String key, Work<T, E> work) throws E {
        return run(key, "", work);
    }

    /**
     * As {@link #run(String, Work)}, and throws {@link KeyReusedException} if the key is known with another fingerprint.
     *
     * @param fingerprint identifies the request's content, as a hash of its body does
     */
    <E extends Throwable> @Nullable T run(String key, String fingerprint, Work<T, E> work) throws E;

    /** As {@link #runAsync(String, String, Supplier)}, without a fingerprint. */
    default CompletionStage<T> runAsync(String key, Supplier<? extends CompletionStage<T>> work) {
        return runAsync(key, "", work);
    }

    /**
     * As {@link #run(String, String, Work)}, for work that does not block. Cancelling the stage before the work has begun
     * frees the key. Work that has begun cannot be stopped, so it keeps the key, and its result is remembered.
     */
    CompletionStage<T> runAsync(String key, String fingerprint, Supplier<? extends CompletionStage<T>> work);

    /** In place of {@code run}, for work whose fate is known only later. It throws what {@code run} does before the work. */
    Attempt<T> begin(String key, String fingerprint);

    /** As {@link #begin}, without blocking. Cancelling the stage frees a key that was taken meanwhile. */
    CompletionStage<Attempt<T>> beginAsync(String key, String fingerprint);

    /** A view that also answers with the results stored under a former name, at the cost of a round trip. */
    IdempotentOperation<T> formerly(String name);

    /** Forgets the key's result or doubt, so that its work can run again. Work that is running is not affected. */
    void forget(String key);
}
