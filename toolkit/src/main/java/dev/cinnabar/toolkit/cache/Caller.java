package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.async.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Who runs an operation.
 *
 * @param thread the thread that blocks for it, or null if it is asynchronous
 * @param id the same for writes that are known to be in order, which are those of one blocking thread
 */
record Caller(@Nullable Thread thread, long id) {
    static Caller blocking() {
        Thread thread = Thread.currentThread();
        return new Caller(thread, thread.getId());
    }

    static Caller async() {
        return new Caller(null, ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE);
    }

    boolean isSameThreadAs(@Nullable Caller other) {
        return thread != null && other != null && thread.equals(other.thread);
    }

    /** Ends with the signal or the time. A thread keeps an interrupt for later; cancelling a future fails the wait. */
    Lazy<?> waitFor(Redis redis, CompletableFuture<?> signal, long nanos) {
        return thread == null
                ? redis.waitFor(signal, nanos)
                : Lazy.defer(() -> Lazy.of(Threads.awaitUpTo(signal, nanos)));
    }
}
