package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Notices the two things that end entries in Redis without a notice: a flush, which takes a marker key with it, and a jump
 * of the server's clock. One watch serves all of a client's caches, and asks only while a local level holds something.
 */
final class ServerWatch {
    private static final Script WATCH = Script.beside(ServerWatch.class, "watch.lua");
    private static final long PERIOD_MILLIS = 100;
    private static final long JUMP_MICROS = 100_000;

    private final Redis redis;
    private final Key marker;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile long neededUntil;
    private CompletableFuture<?> poll = CompletableFuture.completedFuture(true);
    private @Nullable Answer last;

    private record Answer(String marker, long serverMicros, long askedNanos) {}

    ServerWatch(Redis redis) {
        this.redis = redis;
        marker = redis.keys("cache").key("", "watch");
        neededUntil = redis.nanoTime();
        var unused = redis.scheduler().scheduleWithFixedDelay(this::tick, PERIOD_MILLIS, PERIOD_MILLIS, MILLISECONDS);
    }

    /** The listener runs on an I/O thread. */
    Registration onChange(Runnable listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** Keeps the watch going until this time on the client's clock. */
    void needUntil(long nanos) {
        if (nanos - neededUntil > 0) {
            synchronized (this) {
                neededUntil += Math.max(0, nanos - neededUntil + MILLISECONDS.toNanos(PERIOD_MILLIS));
            }
        }
    }

    private void tick() {
        if (poll.isDone() && neededUntil - redis.nanoTime() > 0) {
            poll = check();
        }
    }

    /** Ends when the listeners have run, or Redis has failed. */
    CompletableFuture<?> check() {
        long askedNanos = System.nanoTime();
        return redis.evalAsync(WATCH, marker, redis.newRequestId()).handle((reply, failure) -> {
            if (failure == null && hasChanged(reply, askedNanos)) {
                listeners.forEach(Runnable::run);
            }
            return true;
        });
    }

    private synchronized boolean hasChanged(Reply reply, long askedNanos) {
        Answer before = last;
        Answer now = new Answer(reply.get(1).asString(), reply.get(0).asLong(), askedNanos);
        last = now;
        return before == null
                || !before.marker.equals(now.marker)
                || now.serverMicros - before.serverMicros
                        > (System.nanoTime() - before.askedNanos) / 1000 + JUMP_MICROS;
    }
}
