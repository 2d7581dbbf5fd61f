package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one channel's messages to one listener, in order, on a thread where it may block or call Redis.
 *
 * <p>Pub/sub loses messages, and this says when. While {@link #isLive()} holds and {@link #epoch()} is unchanged, none has
 * been missed, give or take the heartbeat plus the timeout that it takes to notice a silent connection. A listener that
 * falls 65,536 messages or 64 MB behind loses the newer ones, which is counted and is a gap too.
 */
public final class Subscription implements AutoCloseable {
    private static final int MAX_MESSAGES = 65_536;
    private static final long MAX_BYTES = 64L << 20;

    /** Its methods are called one at a time. What they throw is logged. */
    @FunctionalInterface
    public interface Listener {
        void onMessage(byte[] message);

        /**
         * Offered each message first, on an I/O thread and out of turn, so it must be quick and must not throw. Returning true
         * saves waking a thread for {@link #onMessage}.
         */
        default boolean handleAtOnce(byte[] message) {
            return false;
        }

        /** Messages flow from now on, at first or after a gap. {@code isLive()} turns true when this returns. */
        default void onLive() {}

        /** Messages may be missed from now on. {@code isLive()} is false already. */
        default void onGap() {}
    }

    final Key channel;
    final boolean onEveryShard;
    private final Listener listener;
    private final Router router;
    private final LongAdder dropped;
    private final CompletableFuture<Boolean> firstLive = new CompletableFuture<>();
    private final AtomicLong epoch = new AtomicLong();
    private volatile boolean live;

    // Guarded by the queue.
    private final ArrayDeque<byte[]> queue = new ArrayDeque<>();
    private long queuedBytes;
    private boolean connected;
    private boolean announced;
    private boolean gapPending;
    private boolean overflowed;
    private boolean draining;
    private boolean closed;

    Subscription(Router router, Key channel, boolean onEveryShard, Listener listener, LongAdder dropped) {
        this.router = router;
        this.channel = channel;
        this.onEveryShard = onEveryShard;
        this.listener = listener;
        this.dropped = dropped;
    }

    /** One volatile read. */
    public boolean isLive() {
        return live;
    }

    /** Rises at every gap. */
    public long epoch() {
        return epoch.get();
    }

    /** Waits until the subscription has been live once, and returns whether it has. An interrupt is kept for later. */
    public boolean awaitLive(Duration limit) {
        Threads.requireMayBlock();
        return Threads.awaitUpTo(firstLive, limit.toNanos()) && firstLive.join();
    }

    void offer(byte[] message) {
        if (listener.handleAtOnce(message)) {
            return;
        }
        synchronized (queue) {
            if (closed) {
                return;
            }
            if (queue.size() >= MAX_MESSAGES || queuedBytes >= MAX_BYTES) {
                dropped.increment();
                overflowed = true;
                gap();
            } else {
                queue.add(message);
                queuedBytes += message.length;
            }
            wake();
        }
    }

    void setConnected(boolean now) {
        synchronized (queue) {
            if (connected != now) {
                connected = now;
                if (!now) {
                    gap();
                }
                wake();
            }
        }
    }

    private void gap() {
        if (announced) {
            announced = false;
            live = false;
            gapPending = true;
            epoch.incrementAndGet();
        }
    }

    private void wake() {
        if (!draining && !closed) {
            draining = true;
            router.threads.listeners.execute(() -> {
                for (Runnable event = next(); event != null; event = next()) {
                    Threads.logFailure(event);
                }
            });
        }
    }

    private @Nullable Runnable next() {
        synchronized (queue) {
            overflowed &= !queue.isEmpty();
            if (gapPending && !closed) {
                gapPending = false;
                return listener::onGap;
            }
            if (connected && !announced && !overflowed && !closed) {
                announced = true;
                return this::announce;
            }
            byte[] message = queue.poll();
            if (message == null) {
                draining = false;
                return null;
            }
            queuedBytes -= message.length;
            return () -> listener.onMessage(message);
        }
    }

    private void announce() {
        Threads.logFailure(listener::onLive);
        synchronized (queue) {
            live = announced;
            if (live) {
                firstLive.complete(true);
            }
        }
    }

    /** Ends the subscription and drops what is undelivered. A delivery that has begun runs to its end. */
    @Override
    public void close() {
        synchronized (queue) {
            closed = true;
            gap();
            queue.clear();
        }
        firstLive.complete(false);
        router.pubSub.remove(this);
    }
}
