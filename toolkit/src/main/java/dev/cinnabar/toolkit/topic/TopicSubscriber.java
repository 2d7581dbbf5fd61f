package dev.cinnabar.toolkit.topic;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.Entries;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.WorkSource;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands a topic's values to one listener, and lets a closing client wait for the call that is running. */
final class TopicSubscriber<T> implements Subscription.Listener, WorkSource {
    private static final long GRACE_NANOS = SECONDS.toNanos(30);

    private final Codec<T> codec;
    private final Consumer<? super T> listener;
    private final Runnable afterGap;
    private final Metrics meters;
    private final LongAdder unreadable;
    private final AtomicBoolean missed = new AtomicBoolean();
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

    // Guarded by this.
    private @Nullable Thread running;
    private boolean stopping;
    private long giveUpAt;

    TopicSubscriber(Redis redis, String topic, Codec<T> codec, Consumer<? super T> listener, Runnable afterGap) {
        this.codec = codec;
        this.listener = listener;
        this.afterGap = afterGap;
        meters = redis.metrics().scope();
        unreadable = meters.counter("topic.unreadable", "topic", topic);
    }

    Topic.Subscriber start(Redis redis, Key channel) {
        Registration registration = redis.addWorkSource(this);
        Subscription subscription = redis.subscribe(channel, this);
        var unused = stopped.thenRun(registration::cancel);
        if (!subscription.awaitLive(redis.timeout())) {
            missed.set(true);
        }
        return () -> {
            subscription.close();
            stop();
            meters.close();
        };
    }

    @Override
    public void onMessage(byte[] message) {
        unlessStopping(() -> listener.accept(decode(message)));
    }

    private T decode(byte[] message) {
        try {
            return Entries.decodeMessage(codec, message);
        } catch (CodecException e) {
            unreadable.increment();
            throw e;
        }
    }

    @Override
    public void onLive() {
        if (missed.getAndSet(true)) {
            unlessStopping(afterGap);
        }
    }

    private void unlessStopping(Runnable call) {
        synchronized (this) {
            if (stopping) {
                return;
            }
            running = Thread.currentThread();
        }
        try {
            call.run();
        } finally {
            synchronized (this) {
                running = null;
                if (stopping) {
                    stopped.complete(true);
                }
            }
        }
    }

    @Override
    public synchronized void stop() {
        if (!stopping) {
            stopping = true;
            giveUpAt = System.nanoTime() + GRACE_NANOS;
        }
        if (running == null) {
            stopped.complete(true);
        }
    }

    @Override
    public void awaitHandlers(long limitNanos) {
        long graceLeft;
        synchronized (this) {
            if (Thread.currentThread().equals(running)) {
                return;
            }
            graceLeft = giveUpAt - System.nanoTime();
        }
        Threads.awaitUpTo(stopped, Math.min(limitNanos, graceLeft));
        synchronized (this) {
            if (running != null) {
                running.interrupt();
            }
            stopped.complete(true);
        }
    }
}
