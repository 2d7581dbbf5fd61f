package dev.cinnabar.toolkit.lock;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One owner's use of a lease, from its first acquisition to its last release. */
final class Holder {
    final String name;
    final Lease lease;

    /** Null for permits and for locks that were acquired without blocking, which any thread may release. */
    final @Nullable Thread thread;

    /** The queue whose turn this has until it ends, if the hold is exclusive. */
    final @Nullable WaitQueue queue;

    /** Zero unless the meters are watched. It is set before the lease knows this holder. */
    long timedSinceNanos;

    private final LockTable table;
    private final long token;
    private volatile int depth = 1;

    // Guarded by this.
    private List<Runnable> callbacks = List.of();
    private boolean lost;

    Holder(LockTable table, String name, Lease lease, @Nullable Thread thread, @Nullable WaitQueue queue) {
        this.table = table;
        this.name = name;
        this.lease = lease;
        this.thread = thread;
        this.queue = queue;
        token = lease.nextToken();
    }

    int depth() {
        return depth;
    }

    void reenter() {
        depth = Math.incrementExact(depth());
    }

    /** Counts the release at once, so the result must be run. */
    Lazy<Void> exit() {
        int left = depth - 1;
        if (left < 0) {
            throw new IllegalMonitorStateException("'" + name + "' was released already");
        }
        depth = left;
        Lazy<Boolean> wasHeld;
        if (left > 0) {
            wasHeld = Lazy.of(lease.remainingNanos() > 0);
        } else {
            wasHeld = lease.assign(null) ? table.release(this) : Lazy.of(false);
        }
        return wasHeld.then(held -> held ? Lazy.done() : Lazy.failed(new LockLostException(name)));
    }

    /** The lease calls this at most once, and never after the last release. */
    void lost() {
        List<Runnable> toTell;
        synchronized (this) {
            lost = true;
            toTell = callbacks;
        }
        table.lost(this, toTell);
    }

    private synchronized boolean addCallback(Runnable callback) {
        if (!lost) {
            if (callbacks.isEmpty()) {
                callbacks = new ArrayList<>();
            }
            callbacks.add(callback);
        }
        return !lost;
    }

    Hold newHandle() {
        return new Handle();
    }

    /** One acquisition, so that closing twice cannot release an outer one. */
    private final class Handle extends AbstractHold {
        private final AtomicBoolean closed = new AtomicBoolean();

        Handle() {
            super(table.redis);
        }

        @Override
        public long fencingToken() {
            return token;
        }

        @Override
        public Map<String, Long> fencingTokens() {
            return Map.of(name, token);
        }

        @Override
        public Duration remaining() {
            return closed.get() || depth == 0 ? Duration.ZERO : Duration.ofNanos(lease.remainingNanos());
        }

        @Override
        public void onLost(Runnable callback) {
            if (!addCallback(requireNonNull(callback))) {
                callback.run();
            }
        }

        @Override
        public void extend(Duration longer) {
            long millis = LeaseSettings.checkedMillis(longer);
            if (!isHeld() || Redis.await(() -> lease.renew(millis)) == Claim.NOT_HELD || !isHeld()) {
                throw new LockLostException(name);
            }
        }

        @Override
        Lazy<Void> closing() {
            Thread caller = Thread.currentThread();
            return Lazy.defer(() -> {
                if (thread != null && !thread.equals(caller)) {
                    throw new IllegalMonitorStateException("'" + name + "' belongs to the thread " + thread.getName()
                            + ". To release on another thread, acquire it with acquireAsync");
                }
                return closed.compareAndSet(false, true) ? exit() : Lazy.done();
            });
        }
    }
}
