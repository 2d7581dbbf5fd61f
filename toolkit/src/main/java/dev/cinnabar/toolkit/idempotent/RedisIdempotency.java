package dev.cinnabar.toolkit.idempotent;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.TypeOf;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;

final class RedisIdempotency implements Idempotency {
    private static final Duration MIN_TIME = Duration.ofMillis(100);
    private static final Duration MAX_TIME = Duration.ofDays(3653);

    private final Redis redis;
    private final Duration retention;
    private final Duration lease;

    private RedisIdempotency(Redis redis, Duration retention, Duration lease) {
        this.redis = redis;
        this.retention = retention;
        this.lease = lease;
    }

    static Idempotency of(Cinnabar cinnabar) {
        Redis redis = cinnabar.internal().refusingEviction("idempotent operations", true);
        return new RedisIdempotency(redis, Duration.ofHours(24), Duration.ofSeconds(30));
    }

    @Override
    public Idempotency withRetention(Duration time) {
        return new RedisIdempotency(redis, Arguments.between("retention", time, MIN_TIME, MAX_TIME), lease);
    }

    @Override
    public Idempotency withLease(Duration time) {
        return new RedisIdempotency(redis, retention, Arguments.between("lease", time, MIN_TIME, MAX_TIME));
    }

    @Override
    public <T> IdempotentOperation<T> operation(String name, Class<T> resultType) {
        return operation(name, redis.codecs().of(resultType));
    }

    @Override
    public <T> IdempotentOperation<T> operation(String name, TypeOf<T> resultType) {
        return operation(name, redis.codecs().of(resultType));
    }

    @Override
    public <T> IdempotentOperation<T> operation(String name, Codec<T> codec) {
        return new RedisIdempotentOperation<>(
                redis, requireNonNull(name), codec, retention.toMillis(), lease.toMillis());
    }
}
