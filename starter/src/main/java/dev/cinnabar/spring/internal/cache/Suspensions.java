package dev.cinnabar.spring.internal.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/**
 * Lets Spring's interceptor wait for Redis without blocking, where it calls only the blocking methods of a cache. A
 * step that has no answer yet throws out of the interceptor. When the answer comes, the interceptor runs again from the
 * start, and its steps so far get their earlier answers. All steps come before the method, so that still runs once.
 */
final class Suspensions {
    private final List<CompletableFuture<?>> steps = new ArrayList<>(2);
    private int next;

    /** It is an error, so that Spring does not hand it to the application's CacheErrorHandler. */
    static final class Suspended extends Error {
        private static final long serialVersionUID = 1;

        Suspended() {
            super(null, null, false, false);
        }
    }

    /** The outcome of the next step, which is started only the first time. */
    @SuppressWarnings("unchecked") // Each run takes the same steps.
    <T> T step(Supplier<CompletableFuture<T>> start) {
        if (next == steps.size()) {
            steps.add(start.get());
        }
        CompletableFuture<T> step = (CompletableFuture<T>) steps.get(next++);
        if (!step.isDone()) {
            throw new Suspended();
        }
        try {
            return step.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Call it after {@link Suspended}. Its future ends when the interceptor can run again. */
    CompletableFuture<?> rewind() {
        next = 0;
        return steps.get(steps.size() - 1).handle((value, failure) -> true);
    }
}
