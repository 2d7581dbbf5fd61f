package dev.cinnabar.spring.internal.idempotency;

import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_ROLLED_BACK;

import dev.cinnabar.spring.internal.guard.AsyncCall;
import dev.cinnabar.spring.internal.guard.AsyncTransaction;
import dev.cinnabar.spring.internal.idempotency.Effects.Outcome;
import dev.cinnabar.toolkit.idempotent.Attempt;
import dev.cinnabar.toolkit.lock.LockLostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * One {@link AsyncCall} of an idempotent method, and what becomes of its key. The rules are those of {@link Effects}, and
 * a cancellation counts as a failure. Its subscriber may cancel on any thread.
 */
public final class AsyncAttempt {
    /** A longer stream is passed on but not kept, so that an endless one cannot fill the heap. */
    private static final int MAX_VALUES = 10_000;

    private static final StoredResult NOT_STORED = new StoredResult(false, null, null, null);

    private final AsyncCall call;
    private final ResultForms forms;

    // Guarded by this.
    private final List<Object> values = new ArrayList<>();
    private boolean hasTooMany;
    private boolean ended;

    /** The one that the body runs in: its own reactive transaction, or its caller's of either kind. */
    private volatile @Nullable AsyncTransaction transaction;

    private volatile boolean begun;

    // What became of the thread-bound transactions that began and ended before the method returned.
    private volatile boolean mayHaveCommitted;
    private volatile boolean rolledBack;

    AsyncAttempt(AsyncCall call, ResultForms forms) {
        this.call = call;
        this.forms = forms;
        join(AsyncTransaction.find(call.context()));
    }

    private void join(@Nullable AsyncTransaction open) {
        if (open != null && !open.isReadOnly) {
            transaction = open;
        }
    }

    /** Given what an idempotent method's body returned, inside all advice, notes the reactive transaction around it. */
    public static @Nullable Object watchBody(@Nullable Object result) {
        if (result instanceof Mono<?> one) {
            return one.transformDeferredContextual(AsyncAttempt::noteTransaction);
        }
        return result instanceof Flux<?> many
                ? many.transformDeferredContextual(AsyncAttempt::noteTransaction)
                : result;
    }

    private static <T> T noteTransaction(T body, ContextView context) {
        AsyncAttempt attempt = context.getOrDefault(AsyncAttempt.class, null);
        if (attempt != null) {
            attempt.join(AsyncTransaction.findReactive(context));
        }
        return body;
    }

    Flux<Object> run(Attempt<StoredResult> attempt, Flux<Object> work) {
        if (attempt.isRepeat()) {
            Object result = attempt.result() == null ? null : forms.restore(attempt.result());
            return result instanceof List<?> many && call.method.hasManyValues()
                    ? Flux.fromIterable(many)
                    : Mono.justOrEmpty(result).flux();
        }
        call.advise(next -> invocation -> watchInvocation(attempt, next, invocation));
        return AsyncCall.endingWith(
                work.doOnNext(this::keep).contextWrite(context -> context.put(AsyncAttempt.class, this)),
                failure -> end(attempt, failure));
    }

    private @Nullable Object watchInvocation(
            Attempt<StoredResult> attempt, MethodInterceptor next, MethodInvocation invocation) throws Throwable {
        begun = true;
        Effects effects = new Effects(attempt);
        try {
            return effects.watch(next, invocation);
        } finally {
            mayHaveCommitted = effects.mayHaveCommitted();
            if (!effects.isPending()) {
                effects.whenDecided(outcome -> rolledBack = outcome != Outcome.DONE);
            }
        }
    }

    private synchronized void keep(Object value) {
        hasTooMany |= values.size() == MAX_VALUES;
        if (!hasTooMany) {
            values.add(value);
        }
    }

    void cancel(Attempt<StoredResult> attempt) {
        if (!attempt.isRepeat()) {
            var unused = end(attempt, new CancellationException());
        }
    }

    /** The stage ends when Redis knows the outcome, or at once if that depends on a transaction that is still open. */
    private synchronized CompletionStage<Void> end(Attempt<StoredResult> attempt, @Nullable Throwable failure) {
        if (ended) {
            return CompletableFuture.completedFuture(null);
        }
        ended = true;
        // A single value is the whole result, whatever failed after it, such as the release of a lock.
        boolean isWhole = failure == null || (!values.isEmpty() && !call.method.hasManyValues());
        // It is stored now, since the caller may change it before the transaction ends.
        StoredResult result = isWhole && !rolledBack ? store() : null;
        AsyncTransaction open = begun ? transaction : null;
        if (open == null) {
            boolean didSomething =
                    failure instanceof CancellationException ? !values.isEmpty() : failure instanceof LockLostException;
            return settle(attempt, result, didSomething && !rolledBack);
        }
        boolean isOver = open.ended.isDone();
        CompletionStage<Void> settled = open.ended.thenCompose(
                status -> settle(attempt, status == STATUS_COMMITTED ? result : null, status != STATUS_ROLLED_BACK));
        return isOver ? settled : CompletableFuture.completedFuture(null);
    }

    private StoredResult store() {
        if (call.method.hasManyValues()) {
            return hasTooMany ? NOT_STORED : forms.store(values);
        }
        return forms.store(values.isEmpty() ? null : values.get(0));
    }

    private CompletionStage<Void> settle(
            Attempt<StoredResult> attempt, @Nullable StoredResult result, boolean mayHaveTakenEffect) {
        if (result != null) {
            return attempt.completeAsync(result.isNull() ? null : result);
        }
        return mayHaveTakenEffect || mayHaveCommitted ? attempt.abandonAsync() : attempt.releaseAsync();
    }
}
