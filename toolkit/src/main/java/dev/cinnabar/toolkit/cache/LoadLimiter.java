package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the loads that one cache runs at once. Further loads wait in order of arrival.
 *
 * <p>With a maximum wait the bound is fixed, and a load that waits too long is refused. Without one nothing is refused: the
 * bound doubles for each half second that the oldest load has waited. So a burst of quick queries reaches the database a
 * few at a time, while many slow calls, or loads that wait for each other, are only held up briefly.
 */
final class LoadLimiter {
    private static final long DOUBLING_NANOS = MILLISECONDS.toNanos(500);

    private final Redis redis;
    private final CacheSettings settings;
    private final Counters counters;

    // Guarded by this object's lock, which is never held while waiting.
    private final Deque<Permit> waiting = new ArrayDeque<>();
    private final Set<Thread> loadingThreads = new HashSet<>();
    private int running;

    final class Permit {
        private final long askedNanos = System.nanoTime();
        private final CompletableFuture<Boolean> granted = new CompletableFuture<>();
        private final @Nullable Thread thread;
        private boolean held;

        private Permit(@Nullable Thread thread) {
            this.thread = thread;
        }

        /** It may be called again, and from any thread. */
        void release() {
            synchronized (LoadLimiter.this) {
                if (!granted.isDone()) {
                    waiting.remove(this);
                } else if (held) {
                    held = false;
                    running--;
                    loadingThreads.remove(thread);
                    admit();
                }
            }
        }
    }

    LoadLimiter(Redis redis, CacheSettings settings, Counters counters) {
        this.redis = redis;
        this.settings = settings;
        this.counters = counters;
    }

    /** For a load that does not stay on the calling thread. Null if it would have to wait. */
    synchronized @Nullable Permit tryAcquire() {
        if (!waiting.isEmpty() || running >= settings.maxConcurrentLoads()) {
            return null;
        }
        Permit permit = new Permit(null);
        grant(permit);
        return permit;
    }

    /**
     * For a load that its caller only starts, and that must start on that caller's thread to see its thread-locals. The
     * caller may be the one that has to finish the running loads, so under the growing bound it does not wait.
     */
    Lazy<Permit> acquireForOtherThread(Caller caller) {
        Permit permit = new Permit(null);
        if (settings.maxLoadWait() != null) {
            return queue(permit, caller);
        }
        synchronized (this) {
            grant(permit);
        }
        return Lazy.of(permit);
    }

    /** A load inside another on its thread is part of that one, and does not wait. */
    Lazy<Permit> acquire(Caller caller) {
        return queue(new Permit(caller.thread()), caller);
    }

    private Lazy<Permit> queue(Permit permit, Caller caller) {
        synchronized (this) {
            if (loadingThreads.contains(permit.thread)) {
                permit.granted.complete(true);
                return Lazy.of(permit);
            }
            waiting.add(permit);
            admit();
        }
        return await(permit, caller).recover(Throwable.class, failure -> {
            permit.release();
            return Lazy.failed(failure);
        });
    }

    private Lazy<Permit> await(Permit permit, Caller caller) {
        if (permit.granted.isDone()) {
            return Lazy.of(permit);
        }
        Duration maxWait = settings.maxLoadWait();
        return caller.waitFor(redis, permit.granted, maxWait == null ? DOUBLING_NANOS : maxWait.toNanos())
                .then(woken -> {
                    synchronized (this) {
                        admit();
                        if (maxWait != null && waiting.remove(permit)) {
                            counters.rejectedLoads.increment();
                            throw new CacheOverloadedException("The cache " + settings.name() + " is running "
                                    + settings.maxConcurrentLoads() + " loads, and no place came free within "
                                    + maxWait.toMillis() + " ms");
                        }
                    }
                    return await(permit, caller);
                });
    }

    private void admit() {
        while (!waiting.isEmpty() && running < boundFor(waiting.getFirst())) {
            grant(waiting.remove());
        }
    }

    private long boundFor(Permit oldest) {
        long doublings = settings.maxLoadWait() != null ? 0 : (System.nanoTime() - oldest.askedNanos) / DOUBLING_NANOS;
        return (long) settings.maxConcurrentLoads() << Math.min(31, doublings);
    }

    private void grant(Permit permit) {
        running++;
        permit.held = true;
        if (permit.thread != null) {
            loadingThreads.add(permit.thread);
        }
        permit.granted.complete(true);
    }
}
