package dev.cinnabar.toolkit.internal.async;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An operation that is written once, and then run with or without blocking. Nothing happens until it is run.
 *
 * <p>{@link #await} runs every part on the calling thread, with the blocking form of each step. {@code Redis.start} runs it
 * on the calling thread until a step has to wait, and goes on from there on the client's callback threads. Either way the
 * parts run one at a time, and see each other's writes. The functions that are given to it must not block.
 *
 * <p>A loop is a method that returns itself from {@link #then}. That takes no stack in either runner.
 *
 * <p>Cancelling the future is what an interrupt is to the thread. It never cuts a call to Redis short, so the operation
 * always learns what it took. It makes a wait fail with {@link CancellationException}.
 */
public abstract sealed class Lazy<T> {
    private Lazy() {}

    public static <T> Lazy<T> of(@Nullable T value) {
        return new Value<>(value);
    }

    public static Lazy<Void> done() {
        return of(null);
    }

    public static <T> Lazy<T> failed(Throwable failure) {
        return defer(() -> {
            throw rethrow(failure);
        });
    }

    /** Makes the operation when it is run. What the supplier throws is its failure. */
    public static <T> Lazy<T> defer(Supplier<Lazy<T>> operation) {
        return done().then(nothing -> operation.get());
    }

    /** A step that has a form for each runner. */
    public static <T> Lazy<T> step(Supplier<T> blocking, Supplier<? extends CompletableFuture<T>> asynchronous) {
        return new Step<>(blocking, asynchronous, false);
    }

    /** Fails with {@link CancellationException} in place of an operation whose future has been cancelled by then. */
    public static <T> Lazy<T> unlessCancelled(Lazy<T> operation) {
        return new CancellationPoint().then(nothing -> operation);
    }

    /** Runs an operation for each item in turn, until one fails. */
    public static <I> Lazy<Void> forEach(List<I> items, Function<? super I, Lazy<?>> operation) {
        return defer(() -> forEach(items, 0, operation));
    }

    private static <I> Lazy<Void> forEach(List<I> items, int from, Function<? super I, Lazy<?>> operation) {
        return from == items.size()
                ? done()
                : operation.apply(items.get(from)).then(ignored -> forEach(items, from + 1, operation));
    }

    /** The blocking form throws {@link Interrupted}. The runner may cancel the other form's future. */
    static Lazy<Void> waiting(Supplier<Void> blocking, Supplier<CompletableFuture<Void>> asynchronous) {
        return new Step<>(blocking, asynchronous, true);
    }

    public final <R> Lazy<R> then(Function<? super T, Lazy<R>> next) {
        return new Sequence<>(this, next, null);
    }

    public final <R> Lazy<R> map(Function<? super T, ? extends R> function) {
        return then(value -> of(function.apply(value)));
    }

    /** Goes on in one of two ways. The second is not given the failures of the first. */
    public final <R> Lazy<R> then(Function<? super T, Lazy<R>> next, Function<Throwable, Lazy<R>> onFailure) {
        return new Sequence<>(this, next, onFailure);
    }

    /** As {@code catch}. */
    public final <E extends Throwable> Lazy<T> recover(Class<E> type, Function<? super E, Lazy<T>> handler) {
        return then(
                Lazy::of, failure -> type.isInstance(failure) ? handler.apply(type.cast(failure)) : failed(failure));
    }

    /** As {@code finally}. The action is given the value or the failure, and the outcome stays unless the action fails. */
    public final Lazy<T> andFinally(BiFunction<@Nullable T, @Nullable Throwable, Lazy<?>> action) {
        return then(
                value -> action.apply(value, null).then(ignored -> of(value)),
                failure -> action.apply(null, failure).then(ignored -> failed(failure)));
    }

    /** Runs this on the calling thread. An interrupted wait throws {@link CancellationException}, and keeps the flag. */
    public final T await() {
        try {
            return run();
        } catch (Interrupted e) {
            Thread.currentThread().interrupt();
            throw e;
        }
    }

    public final T awaitInterruptibly() throws InterruptedException {
        try {
            return run();
        } catch (Interrupted e) {
            throw new InterruptedException();
        }
    }

    @SuppressWarnings("NullAway") // A value is null only where its type is Void, or its maker says so.
    private T run() {
        Lazy<T> rest = this;
        while (rest instanceof Sequence<?, T> sequence) {
            rest = sequence.awaitFirst();
        }
        if (rest instanceof Step<T> step) {
            return step.blocking.get();
        }
        return rest instanceof Value<T> known ? known.value : null;
    }

    /** Throws a failure as it is, even a checked one that came from a user's code. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }

    /** Passes an interrupt through the parts of an operation. The thread's flag is clear meanwhile. */
    static final class Interrupted extends CancellationException {
        private static final long serialVersionUID = 1;

        Interrupted() {
            super("The thread was interrupted while it waited");
        }
    }

    static final class Value<T> extends Lazy<T> {
        final @Nullable T value;

        Value(@Nullable T value) {
            this.value = value;
        }
    }

    static final class CancellationPoint extends Lazy<Void> {}

    static final class Step<T> extends Lazy<T> {
        final Supplier<T> blocking;
        final Supplier<? extends CompletableFuture<T>> asynchronous;
        final boolean isWait;

        Step(Supplier<T> blocking, Supplier<? extends CompletableFuture<T>> asynchronous, boolean isWait) {
            this.blocking = blocking;
            this.asynchronous = asynchronous;
            this.isWait = isWait;
        }
    }

    static final class Sequence<S, T> extends Lazy<T> {
        final Lazy<S> first;
        private final Function<? super S, Lazy<T>> next;
        private final @Nullable Function<Throwable, Lazy<T>> onFailure;

        Sequence(Lazy<S> first, Function<? super S, Lazy<T>> next, @Nullable Function<Throwable, Lazy<T>> onFailure) {
            this.first = first;
            this.next = next;
            this.onFailure = onFailure;
        }

        private Lazy<T> awaitFirst() {
            S value;
            try {
                value = first.run();
            } catch (Throwable e) {
                return after(null, e);
            }
            return next.apply(value);
        }

        /** What follows this outcome of the first part. */
        @SuppressWarnings({"unchecked", "NullAway"}) // The value is the first part's.
        Lazy<T> after(@Nullable Object value, @Nullable Throwable failure) {
            if (failure == null) {
                return next.apply((S) value);
            } else if (onFailure == null) {
                throw rethrow(failure);
            }
            return onFailure.apply(failure);
        }
    }
}
