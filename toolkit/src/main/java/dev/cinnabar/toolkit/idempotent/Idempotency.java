package dev.cinnabar.toolkit.idempotent;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.TypeOf;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;

/**
 * Makes idempotent operations. It is immutable: each setting returns a copy.
 *
 * <pre>{@code
 * IdempotentOperation<Receipt> pay = cinnabar.idempotency().operation("pay", Receipt.class);
 * Receipt receipt = pay.run(requestId, () -> payments.charge(order));
 * }</pre>
 */
public final class Idempotency {
    private static final Duration MIN_TIME = Duration.ofMillis(100);
    private static final Duration MAX_TIME = Duration.ofDays(3653);

    private final Redis redis;
    private final Duration retention;
    private final Duration lease;

    private Idempotency(Redis redis, Duration retention, Duration lease) {
        this.redis = redis;
        this.retention = retention;
        this.lease = lease;
    }

    /** The same as {@link Cinnabar#idempotency()}. */
    public static Idempotency of(Cinnabar cinnabar) {
        Redis redis = cinnabar.internal().refusingEviction("idempotent operations", true);
        return new Idempotency(redis, Duration.ofHours(24), Duration.ofSeconds(30));
    }

    /** How long a result is remembered. The default is 24 hours. */
    public Idempotency withRetention(Duration time) {
        return new Idempotency(redis, checked("retention", time), lease);
    }

    /** How long a dead process blocks its key. The lease is renewed while the work runs. The default is 30 seconds. */
    public Idempotency withLease(Duration time) {
        return new Idempotency(redis, retention, checked("lease", time));
    }

    public <T> IdempotentOperation<T> operation(String name, Class<T> resultType) {
        return operation(name, redis.codecs().of(resultType));
    }

    public <T> IdempotentOperation<T> operation(String name, TypeOf<T> resultType) {
        return operation(name, redis.codecs().of(resultType));
    }

    public <T> IdempotentOperation<T> operation(String name, Codec<T> codec) {
        return new IdempotentOperation<>(redis, requireNonNull(name), codec, retention.toMillis(), lease.toMillis());
    }

    private static Duration checked(String setting, Duration time) {
        if (time.compareTo(MIN_TIME) < 0 || time.compareTo(MAX_TIME) > 0) {
            throw new IllegalArgumentException(setting + " must be from 100 ms to 10 years, but is " + time);
        }
        return time;
    }
}
