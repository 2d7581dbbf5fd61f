package dev.cinnabar.toolkit.idempotent;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.TypeOf;
import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.util.List;

final class RedisIdempotency implements Idempotency {
    private static final Duration MIN_TIME = Duration.ofMillis(100);
    private static final Duration MAX_TIME = Duration.ofDays(3653);

    private final Redis redis;
    private final OperationSettings terms;

    private RedisIdempotency(Redis redis, OperationSettings terms) {
        this.redis = redis;
        this.terms = terms;
    }

    static Idempotency of(Redis client) {
        Redis redis = client.refusingEviction("idempotent operations", true);
        return new RedisIdempotency(
                redis, new OperationSettings(Duration.ofHours(24).toMillis(), 30_000, Confirmation.NONE));
    }

    @Override
    public Idempotency withRetention(Duration time) {
        long millis = Arguments.between("retention", time, MIN_TIME, MAX_TIME).toMillis();
        return new RedisIdempotency(redis, new OperationSettings(millis, terms.leaseMillis(), terms.confirmation()));
    }

    @Override
    public Idempotency withLease(Duration time) {
        long millis = Arguments.between("lease", time, MIN_TIME, MAX_TIME).toMillis();
        return new RedisIdempotency(
                redis, new OperationSettings(terms.retentionMillis(), millis, terms.confirmation()));
    }

    @Override
    public Idempotency confirmedBy(int replicas, Duration wait) {
        return new RedisIdempotency(
                redis,
                new OperationSettings(terms.retentionMillis(), terms.leaseMillis(), Confirmation.of(replicas, wait)));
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
        return new RedisIdempotentOperation<>(redis, requireNonNull(name), List.of(), codec, terms);
    }
}
