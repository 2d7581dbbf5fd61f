package dev.cinnabar.toolkit.limit;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A limiter of any kind. Its script takes, packed, the permits of one request, the number of requests, the limit, the
 * period and a bucket's refill. If it grants all requests it returns the permits that are left. Otherwise it returns those, the milliseconds
 * to wait, and how many requests it granted. With no requests it only reads.
 *
 * <p>Each window has a key of its own, since a short window would wipe a long one's count. Earlier versions kept a name's
 * counts under the key without the window. That is the script's second key, from which it starts a subject that it does
 * not know. It is left as it is, for the name's other windows, until it expires.
 */
final class ScriptedLimiter implements RateLimiter {
    private static final Decision ALLOWED_WHILE_DOWN = new Decision(true, 0, Duration.ZERO, true);

    private final Redis redis;
    private final KeySpace keys;
    private final Script script;
    private final String name;
    private final String windowRole;
    private final WhenDown whenDown;
    private final long limit;
    private final long period;
    private final long refill;
    private final Combiner<Request> combiner;
    private final LongAdder allowed;
    private final LongAdder refused;
    private final LongAdder refusedByName;
    private final LongAdder degraded;

    private record Request(String subject, long permits) {
        // Written out, since the generated methods are slow.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Request request && permits == request.permits && subject.equals(request.subject);
        }

        @Override
        public int hashCode() {
            return 31 * subject.hashCode() + Long.hashCode(permits);
        }
    }

    private final class ScriptCall implements Combiner.Call<Request> {
        @Override
        public Reply run(Redis view, Request request, int count) {
            return view.eval(script, keysOf(request.subject()), (Object) argument(request.permits(), count));
        }

        @Override
        public CompletableFuture<Reply> send(Redis view, Request request, int count) {
            return view.evalAsync(script, keysOf(request.subject()), (Object) argument(request.permits(), count));
        }
    }

    ScriptedLimiter(
            Redis redis,
            String kind,
            Script script,
            String name,
            Duration window,
            WhenDown whenDown,
            long limit,
            long period,
            long refill) {
        this.redis = redis;
        this.script = script;
        this.name = name;
        windowRole = window.toMillis() + "ms";
        this.whenDown = whenDown;
        this.limit = limit;
        keys = redis.keys(kind);
        this.period = period;
        this.refill = refill;
        // A call is never sent again: the first attempt may have spent the permits.
        combiner = new Combiner<>(redis, new ScriptCall());
        allowed = redis.metrics().counter("limiter.decisions", "kind", kind, "outcome", "allowed");
        refused = redis.metrics().counter("limiter.decisions", "kind", kind, "outcome", "refused");
        refusedByName = redis.metrics().counterByName("limiter.refusals", "limiter", name);
        degraded = redis.metrics().counter("limiter.decisions", "kind", kind, "outcome", "degraded");
    }

    @Override
    public Decision tryAcquire(String subject, long permits) {
        return decide(subject, permits).await();
    }

    @Override
    public CompletionStage<Decision> tryAcquireAsync(String subject, long permits) {
        return redis.start(Lazy.defer(() -> decide(subject, permits)));
    }

    @Override
    public Decision tryAcquire(String subject, long permits, Duration wait) throws InterruptedException {
        return decideWithin(subject, permits, Arguments.millis("wait", wait), System.nanoTime())
                .awaitInterruptibly();
    }

    @Override
    public CompletionStage<Decision> tryAcquireAsync(String subject, long permits, Duration wait) {
        return redis.start(
                Lazy.defer(() -> decideWithin(subject, permits, Arguments.millis("wait", wait), System.nanoTime())));
    }

    private Lazy<Decision> decideWithin(String subject, long permits, long waitMillis, long startNanos) {
        return decide(subject, permits).then(decision -> {
            long pauseMillis = Math.max(1, decision.retryAfter().toMillis());
            if (decision.allowed() || pauseMillis > waitMillis - NANOSECONDS.toMillis(System.nanoTime() - startNanos)) {
                return Lazy.of(decision);
            }
            return redis.pause(MILLISECONDS.toNanos(pauseMillis))
                    .then(paused -> decideWithin(subject, permits, waitMillis, startNanos));
        });
    }

    private Lazy<Decision> decide(String subject, long permits) {
        if (permits < 1 || permits > limit) {
            throw new IllegalArgumentException(
                    "permits must be from 1 to the limit of " + limit + ", but is " + permits);
        }
        return combiner.request(new Request(requireNonNull(subject), permits))
                .then(
                        share -> Lazy.of(decisionOf(share, permits)),
                        failure -> failure instanceof CinnabarException known && meansDown(known)
                                ? Lazy.of(decideWithoutRedis(known))
                                : Lazy.failed(failure));
    }

    /** Redis 6 wraps the error of a script's command in its own words. */
    private static boolean meansDown(CinnabarException failure) {
        return failure instanceof UnavailableException
                || (failure instanceof ServerErrorException
                        && String.valueOf(failure.getMessage()).contains("OOM command not allowed"));
    }

    private Decision decisionOf(Combiner.Share share, long permits) {
        Reply reply = share.reply();
        long left = (reply.isInteger() ? reply : reply.get(0)).asLong();
        long granted = reply.isInteger() ? share.requests() : reply.get(2).asLong();
        if (share.index() < granted) {
            allowed.increment();
            return new Decision(true, left + (granted - 1 - share.index()) * permits, Duration.ZERO, false);
        }
        refused.increment();
        refusedByName.increment();
        return new Decision(false, left, Duration.ofMillis(reply.get(1).asLong()), false);
    }

    private byte[] argument(long permits, int requests) {
        return Script.pack(permits, requests, limit, period, refill);
    }

    private List<Key> keysOf(String subject) {
        Key former = keys.key(name, subject);
        return List.of(former.child(windowRole), former);
    }

    private Decision decideWithoutRedis(CinnabarException failure) {
        degraded.increment();
        return switch (whenDown) {
            case THROW -> throw failure;
            case ALLOW -> ALLOWED_WHILE_DOWN;
            case REFUSE -> new Decision(false, 0, redis.heartbeat(), true);
        };
    }

    @Override
    public long remaining(String subject) {
        return redis.eval(script, keysOf(subject), (Object) argument(1, 0)).asLong();
    }

    @Override
    public void reset(String subject) {
        List<Key> both = keysOf(subject);
        // One at a time, which a slot that is migrating allows. The former key goes first, or it would refill the
        // other.
        redis.call("UNLINK", both.get(1));
        redis.call("UNLINK", both.get(0));
    }

    @Override
    public long limit() {
        return limit;
    }
}
