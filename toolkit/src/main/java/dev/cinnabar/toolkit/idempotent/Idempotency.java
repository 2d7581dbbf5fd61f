package dev.cinnabar.toolkit.idempotent;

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
public interface Idempotency {
    /** For the toolkit itself: applications call {@code Cinnabar.idempotency}. */
    static Idempotency of(Redis client) {
        return RedisIdempotency.of(client);
    }

    /** How long a result is remembered. The default is 24 hours. */
    Idempotency withRetention(Duration time);

    /** How long a dead process blocks its key. The lease is renewed while the work runs. The default is 30 seconds. */
    Idempotency withLease(Duration time);

    /**
     * Waits until so many replicas have a key, before its work runs, and its result, before that is returned. With too
     * few, a call throws {@link dev.cinnabar.toolkit.NotConfirmedException}, and is safe to repeat.
     */
    Idempotency confirmedBy(int replicas, Duration wait);

    <T> IdempotentOperation<T> operation(String name, Class<T> resultType);

    <T> IdempotentOperation<T> operation(String name, TypeOf<T> resultType);

    <T> IdempotentOperation<T> operation(String name, Codec<T> codec);
}
