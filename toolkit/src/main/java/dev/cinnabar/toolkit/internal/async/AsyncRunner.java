package dev.cinnabar.toolkit.internal.async;

import java.util.ArrayDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run of a {@link Lazy} that blocks no thread. */
public final class AsyncRunner<T> {
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final Executor callbacks;
    private final Consumer<? super T> undo;

    /** The sequences whose first part is running, innermost first. */
    private final ArrayDeque<Lazy.Sequence<?, ?>> stack = new ArrayDeque<>(8);

    private volatile @Nullable CompletableFuture<?> latestWait;

    private AsyncRunner(Executor callbacks, Consumer<? super T> undo) {
        this.callbacks = callbacks;
        this.undo = undo;
    }

    public static <T> CompletableFuture<T> start(Lazy<T> operation, Executor callbacks, Consumer<? super T> undo) {
        AsyncRunner<T> runner = new AsyncRunner<>(callbacks, undo);
        runner.run(operation, null, null);
        return runner.result;
    }

    /** Runs {@code next}, or without one hands the outcome to the innermost sequence, until a step has to wait. */
    private void run(@Nullable Lazy<?> next, @Nullable Object value, @Nullable Throwable failure) {
        while (next != null || !stack.isEmpty()) {
            try {
                if (next == null) {
                    next = stack.pop().after(value, failure);
                } else if (next instanceof Lazy.Sequence<?, ?> sequence) {
                    stack.push(sequence);
                    next = sequence.first;
                } else if (next instanceof Lazy.Value<?> known) {
                    value = known.value;
                    failure = null;
                    next = null;
                } else if (next instanceof Lazy.CancellationPoint) {
                    next = result.isDone() ? Lazy.failed(new CancellationException()) : Lazy.done();
                } else {
                    CompletableFuture<?> step = begin((Lazy.Step<?>) next);
                    var unused = step.whenComplete(
                            (reply, error) -> callbacks.execute(() -> run(null, reply, unwrap(error))));
                    return;
                }
            } catch (Throwable e) {
                failure = e;
                next = null;
            }
        }
        finish(value, failure);
    }

    private CompletableFuture<?> begin(Lazy.Step<?> step) {
        CompletableFuture<?> future = step.asynchronous.get();
        if (step.isWait) {
            boolean isFirst = latestWait == null;
            latestWait = future;
            // A time-out that the caller put on the future counts as cancelling.
            if (isFirst) {
                var unused = result.whenComplete((value, failure) -> cancelWait());
            } else if (result.isDone()) {
                cancelWait();
            }
        }
        return future;
    }

    private void cancelWait() {
        CompletableFuture<?> wait = latestWait;
        if (wait != null) {
            wait.cancel(false);
        }
    }

    private static @Nullable Throwable unwrap(@Nullable Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The last value is the operation's.
    private void finish(@Nullable Object value, @Nullable Throwable failure) {
        if (failure != null) {
            result.completeExceptionally(failure);
        } else if (!result.complete((T) value)) {
            Threads.logFailure(() -> undo.accept((T) value));
        }
    }
}
