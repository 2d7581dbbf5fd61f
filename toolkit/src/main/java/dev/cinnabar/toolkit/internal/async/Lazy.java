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
    private static final Lazy<Void> DONE = of(null);

    private Lazy() {}

    public static <T> Lazy<T> of(@Nullable T value) {
        return new Value<>(value);
    }

    public static Lazy<Void> done() {
        return DONE;
    }

    public static <T> Lazy<T> failed(Throwable failure) {
        return defer(() -> {
            throw rethrow(failure);
        });
    }

    /** Makes the operation when it is run. What the supplier throws is its failure. */
    public static <T> Lazy<T> defer(Supplier<Lazy<T>> operation) {
        return new Deferred<>(operation);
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
        return new Then<>(this, next, null);
    }

    public final <R> Lazy<R> map(Function<? super T, ? extends R> function) {
        return new Mapped<>(this, function);
    }

    /** Goes on in one of two ways. The second is not given the failures of the first. */
    public final <R> Lazy<R> then(Function<? super T, Lazy<R>> next, Function<Throwable, Lazy<R>> onFailure) {
        return new Then<>(this, next, onFailure);
    }

    /** As {@code catch}. */
    public final <E extends Throwable> Lazy<T> recover(Class<E> type, Function<? super E, Lazy<T>> handler) {
        return new Recovering<>(this, type, handler);
    }

    /** As {@code finally}. The action is given the value or the failure, and the outcome stays unless the action fails. */
    public final Lazy<T> andFinally(BiFunction<@Nullable T, @Nullable Throwable, Lazy<?>> action) {
        return new Finally<>(this, action);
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

    // A call makes many of the parts below. So each kind is a class of its own, which needs no lambda around the
    // caller's,
    // and no field is final, which on ARM would cost a memory fence for each part.

    static final class Value<T> extends Lazy<T> {
        @Nullable
        T value;

        Value(@Nullable T value) {
            this.value = value;
        }
    }

    static final class CancellationPoint extends Lazy<Void> {}

    static final class Step<T> extends Lazy<T> {
        Supplier<T> blocking;
        Supplier<? extends CompletableFuture<T>> asynchronous;
        boolean isWait;

        Step(Supplier<T> blocking, Supplier<? extends CompletableFuture<T>> asynchronous, boolean isWait) {
            this.blocking = blocking;
            this.asynchronous = asynchronous;
            this.isWait = isWait;
        }
    }

    /** A first part, and what follows from its outcome. */
    abstract static sealed class Sequence<S, T> extends Lazy<T> {
        Lazy<S> first;

        Sequence(Lazy<S> first) {
            this.first = first;
        }

        abstract Lazy<T> onValue(S value);

        Lazy<T> onFailure(Throwable failure) {
            throw rethrow(failure);
        }

        private Lazy<T> awaitFirst() {
            S value;
            try {
                value = first.run();
            } catch (Throwable e) {
                return onFailure(e);
            }
            return onValue(value);
        }

        /** What follows this outcome of the first part. */
        @SuppressWarnings({"unchecked", "NullAway"}) // The value is the first part's.
        final Lazy<T> after(@Nullable Object value, @Nullable Throwable failure) {
            return failure == null ? onValue((S) value) : onFailure(failure);
        }
    }

    private static final class Deferred<T> extends Sequence<Void, T> {
        private Supplier<Lazy<T>> operation;

        Deferred(Supplier<Lazy<T>> operation) {
            super(DONE);
            this.operation = operation;
        }

        @Override
        Lazy<T> onValue(Void nothing) {
            return operation.get();
        }
    }

    private static final class Then<S, T> extends Sequence<S, T> {
        private Function<? super S, Lazy<T>> next;
        private @Nullable Function<Throwable, Lazy<T>> otherwise;

        Then(Lazy<S> first, Function<? super S, Lazy<T>> next, @Nullable Function<Throwable, Lazy<T>> otherwise) {
            super(first);
            this.next = next;
            this.otherwise = otherwise;
        }

        @Override
        Lazy<T> onValue(S value) {
            return next.apply(value);
        }

        @Override
        Lazy<T> onFailure(Throwable failure) {
            return otherwise == null ? super.onFailure(failure) : otherwise.apply(failure);
        }
    }

    private static final class Mapped<S, T> extends Sequence<S, T> {
        private Function<? super S, ? extends T> function;

        Mapped(Lazy<S> first, Function<? super S, ? extends T> function) {
            super(first);
            this.function = function;
        }

        @Override
        Lazy<T> onValue(S value) {
            return of(function.apply(value));
        }
    }

    private static final class Recovering<T, E extends Throwable> extends Sequence<T, T> {
        private Class<E> type;
        private Function<? super E, Lazy<T>> handler;

        Recovering(Lazy<T> first, Class<E> type, Function<? super E, Lazy<T>> handler) {
            super(first);
            this.type = type;
            this.handler = handler;
        }

        @Override
        Lazy<T> onValue(T value) {
            return of(value);
        }

        @Override
        Lazy<T> onFailure(Throwable failure) {
            return type.isInstance(failure) ? handler.apply(type.cast(failure)) : super.onFailure(failure);
        }
    }

    private static final class Finally<T> extends Sequence<T, T> {
        private BiFunction<@Nullable T, @Nullable Throwable, Lazy<?>> action;

        Finally(Lazy<T> first, BiFunction<@Nullable T, @Nullable Throwable, Lazy<?>> action) {
            super(first);
            this.action = action;
        }

        @Override
        Lazy<T> onValue(T value) {
            Lazy<?> rest = action.apply(value, null);
            return rest instanceof Value ? of(value) : rest.map(ignored -> value);
        }

        @Override
        Lazy<T> onFailure(Throwable failure) {
            return action.apply(null, failure).then(ignored -> failed(failure));
        }
    }
}
