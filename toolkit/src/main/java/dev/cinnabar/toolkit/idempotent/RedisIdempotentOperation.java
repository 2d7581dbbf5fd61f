package dev.cinnabar.toolkit.idempotent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

final class RedisIdempotentOperation<T> implements IdempotentOperation<T> {
    private static final Logger LOG = LoggerFactory.getLogger(RedisIdempotentOperation.class);
    private static final Script BEGIN = Script.beside(RedisIdempotentOperation.class, "begin.lua");
    private static final Script SETTLE = Script.beside(RedisIdempotentOperation.class, "settle.lua");
    private static final byte[] NOTHING = {};
    private static final long RETRY_MILLIS = 200;

    private final Redis redis;
    private final KeySpace keys;
    private final String name;
    private final Codec<T> codec;
    private final long retentionMillis;
    private final long leaseMillis;

    RedisIdempotentOperation(Redis redis, String name, Codec<T> codec, long retentionMillis, long leaseMillis) {
        this.redis = redis;
        this.name = name;
        this.codec = codec;
        this.retentionMillis = retentionMillis;
        this.leaseMillis = leaseMillis;
        keys = redis.keys("idempotent");
    }

    @Override
    public <E extends Throwable> @Nullable T run(String key, String fingerprint, Work<T, E> work) throws E {
        Attempt attempt = new Attempt(keys.key(name, key), fingerprint);
        Reply known = attempt.begin();
        return known.isNil() ? attempt.execute(work) : replay(known);
    }

    @Override
    public void forget(String key) {
        redis.eval(SETTLE, keys.key(name, key), "", "free");
    }

    private @Nullable T replay(Reply known) {
        return switch (known.get(0).asString()) {
            case "value" -> codec.decode(known.get(1).asBytes());
            case "null" -> null;
            case "running" -> throw new InProgressException(name);
            case "reused" -> throw new KeyReusedException(name);
            default ->
                throw new CodecException("'" + name + "' has run with this key, but its result was not stored", null);
        };
    }

    private final class Attempt {
        private final String id = redis.newRequestId();
        private final Key key;
        private final String fingerprint;

        Attempt(Key key, String fingerprint) {
            this.key = key;
            this.fingerprint = fingerprint;
        }

        Reply begin() {
            try {
                return redis.eval(BEGIN, key, id, fingerprint, leaseMillis);
            } catch (OutcomeUnknownException e) {
                var unused = settle("free", NOTHING, leaseMillis, System.nanoTime());
                throw e;
            }
        }

        <E extends Throwable> @Nullable T execute(Work<T, E> work) throws E {
            ScheduledFuture<?> renewal = redis.scheduler()
                    .scheduleWithFixedDelay(this::renew, leaseMillis / 5, leaseMillis / 5, MILLISECONDS);
            String state = "free";
            byte[] stored = NOTHING;
            try {
                T result = work.run();
                state = result == null ? "null" : "unreadable";
                if (result != null) {
                    stored = codec.encode(result);
                    state = "value";
                }
                return result;
            } finally {
                renewal.cancel(false);
                // The work's own outcome matters more to the caller than a failure to record it.
                Redis.await(
                        settle(state, stored, state.equals("free") ? leaseMillis : retentionMillis, System.nanoTime()));
            }
        }

        private void renew() {
            var unused = redis.evalAsync(SETTLE, key, id, "running", leaseMillis);
        }

        /** Repeats in the background for as long as it would matter. The future is the first try's, and never fails. */
        private CompletableFuture<Boolean> settle(String state, byte[] result, long mattersMillis, long sinceNanos) {
            return redis.evalAsync(SETTLE, key, id, state, retentionMillis, fingerprint, result)
                    .handle((reply, failure) -> {
                        if (failure == null) {
                            if (!reply.asBoolean() && !state.equals("free")) {
                                LOG.warn("'{}' lost its lease, and has run twice with one key", name);
                            }
                            return true;
                        }
                        long elapsedMillis = NANOSECONDS.toMillis(System.nanoTime() - sinceNanos);
                        if (elapsedMillis >= mattersMillis
                                || !retryLater(elapsedMillis, () -> {
                                    var unused = settle(state, result, mattersMillis, sinceNanos);
                                })) {
                            LOG.warn("Could not record the outcome of '{}'", name, failure);
                        }
                        return false;
                    });
        }

        private boolean retryLater(long elapsedMillis, Runnable retry) {
            try {
                long pause = Math.max(RETRY_MILLIS, Math.min(elapsedMillis / 10, leaseMillis / 5));
                var unused = redis.scheduler().schedule(retry, pause, MILLISECONDS);
                return true;
            } catch (RejectedExecutionException clientClosed) {
                return false;
            }
        }
    }
}
