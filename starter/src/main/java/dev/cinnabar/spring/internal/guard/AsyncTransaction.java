package dev.cinnabar.spring.internal.guard;

import dev.cinnabar.spring.internal.transaction.Transaction;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A transaction that an asynchronous call takes part in. It is a reactive one, or the calling thread's. */
public final class AsyncTransaction implements TransactionSynchronization {
    /** Completes with a status of {@link TransactionSynchronization}. The reactive interface has the same numbers. */
    public final CompletableFuture<Integer> ended = new CompletableFuture<>();

    /** The locks that last until the end, by name. */
    final Map<String, AsyncLocks.SharedHold> locks = new ConcurrentHashMap<>();

    public final boolean isReadOnly;

    private AsyncTransaction(boolean isReadOnly) {
        this.isReadOnly = isReadOnly;
    }

    public static @Nullable AsyncTransaction find(ContextView context) {
        AsyncTransaction reactive = findReactive(context);
        if (reactive != null || !Transaction.isOpen()) {
            return reactive;
        }
        for (TransactionSynchronization each : TransactionSynchronizationManager.getSynchronizations()) {
            if (each instanceof AsyncTransaction known) {
                return known;
            }
        }
        AsyncTransaction joined =
                new AsyncTransaction(TransactionSynchronizationManager.isCurrentTransactionReadOnly());
        TransactionSynchronizationManager.registerSynchronization(joined);
        return joined;
    }

    public static @Nullable AsyncTransaction findReactive(ContextView context) {
        TransactionContext open = context.getOrDefault(TransactionContext.class, null);
        if (open == null) {
            return null;
        }
        var manager = new org.springframework.transaction.reactive.TransactionSynchronizationManager(open);
        // Calls in one transaction may be subscribed to on several threads.
        synchronized (open) {
            if (!manager.isActualTransactionActive() || !manager.isSynchronizationActive()) {
                return null;
            }
            for (Object each : manager.getSynchronizations()) {
                if (each instanceof Reactive known) {
                    return known.transaction;
                }
            }
            AsyncTransaction joined = new AsyncTransaction(manager.isCurrentTransactionReadOnly());
            manager.registerSynchronization(new Reactive(joined));
            return joined;
        }
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        locks.values().forEach(AsyncLocks.SharedHold::requireHeld);
    }

    @Override
    public void afterCompletion(int status) {
        ended.complete(status);
    }

    private record Reactive(AsyncTransaction transaction)
            implements org.springframework.transaction.reactive.TransactionSynchronization {
        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(() -> transaction.beforeCommit(readOnly));
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.fromRunnable(() -> transaction.afterCompletion(status));
        }
    }
}
