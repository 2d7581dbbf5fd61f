package dev.cinnabar.toolkit.internal.async;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.NotSentException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;

/** A client's waits for a signal or a time. Closing drops the scheduler's timers, so it fails the waits that need them. */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are compared by identity.
public final class Waits {
    private final ScheduledExecutorService scheduler;
    private final Set<CompletableFuture<Void>> pending = ConcurrentHashMap.newKeySet();

    Waits(ScheduledExecutorService scheduler) {
        this.scheduler = scheduler;
    }

    public Lazy<Void> waitFor(CompletableFuture<?> signal, long nanos) {
        return Lazy.waiting(
                () -> {
                    block(signal, nanos);
                    return null;
                },
                () -> begin(signal, nanos));
    }

    private static void block(CompletableFuture<?> signal, long nanos) {
        Threads.requireMayBlock();
        try {
            signal.get(nanos, NANOSECONDS);
        } catch (InterruptedException e) {
            throw new Lazy.Interrupted();
        } catch (ExecutionException | TimeoutException e) {
            // The caller looks at the signal to learn why the wait ended.
        }
    }

    private CompletableFuture<Void> begin(CompletableFuture<?> signal, long nanos) {
        CompletableFuture<Void> woken = new CompletableFuture<>();
        pending.add(woken);
        try {
            Future<?> timer = scheduler.schedule(() -> woken.complete(null), nanos, NANOSECONDS);
            var unused = woken.whenComplete((nothing, failure) -> {
                pending.remove(woken);
                timer.cancel(false);
            });
        } catch (RejectedExecutionException e) {
            pending.remove(woken);
            throw new NotSentException(Threads.CLOSED, e);
        }
        var unused = signal.whenComplete((value, failure) -> woken.complete(null));
        return woken;
    }

    /** Call it once the scheduler is shut down. */
    void close() {
        pending.forEach(wait -> wait.completeExceptionally(new NotSentException(Threads.CLOSED, null)));
    }
}
