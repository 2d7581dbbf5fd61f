package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A fair mutex within this process, for callers with and without a thread. Ending a turn frees it and wakes the first
 * waiter, who must then take it. So a waiter that gives up never has a turn to give back.
 */
final class FairMutex {
    private final Redis redis;

    // Guarded by this.
    private final Set<Waiter> waiters = new LinkedHashSet<>();
    private boolean taken = true;

    private static final class Waiter {
        volatile CompletableFuture<Void> signal = new CompletableFuture<>();
    }

    /** Its maker has the first turn. */
    FairMutex(Redis redis) {
        this.redis = redis;
    }

    /** Gives false if the wait runs out. It queues at once, so the result must be run. */
    Lazy<Boolean> take(boolean overtake, Wait wait) {
        Waiter waiter;
        synchronized (this) {
            if (!taken && (overtake || waiters.isEmpty())) {
                taken = true;
                return Lazy.of(true);
            } else if (wait.isOver()) {
                return Lazy.of(false);
            }
            waiter = new Waiter();
            waiters.add(waiter);
        }
        return await(waiter, wait);
    }

    private Lazy<Boolean> await(Waiter waiter, Wait wait) {
        return redis.waitFor(waiter.signal, wait.remainingNanos())
                .then(
                        woken -> {
                            if (tryTake(waiter)) {
                                return Lazy.of(true);
                            } else if (!wait.isOver()) {
                                return await(waiter, wait);
                            }
                            giveUp(waiter);
                            return Lazy.of(false);
                        },
                        failure -> {
                            giveUp(waiter);
                            return Lazy.failed(failure);
                        });
    }

    private synchronized boolean tryTake(Waiter waiter) {
        if (taken || !waiter.equals(waiters.iterator().next())) {
            waiter.signal = new CompletableFuture<>();
            return false;
        }
        waiters.remove(waiter);
        taken = true;
        return true;
    }

    private void giveUp(Waiter waiter) {
        synchronized (this) {
            waiters.remove(waiter);
        }
        wakeFirst();
    }

    void end() {
        synchronized (this) {
            taken = false;
            if (waiters.isEmpty()) {
                return;
            }
        }
        wakeFirst();
    }

    private void wakeFirst() {
        CompletableFuture<Void> signal;
        synchronized (this) {
            if (taken || waiters.isEmpty()) {
                return;
            }
            signal = waiters.iterator().next().signal;
        }
        signal.complete(null);
    }
}
