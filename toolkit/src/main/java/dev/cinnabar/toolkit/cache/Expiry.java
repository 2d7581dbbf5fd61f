package dev.cinnabar.toolkit.cache;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * When entries end. An entry's header has the times that count from its write. Its time to idle is its key's TTL, which
 * reads from Redis start again.
 *
 * @param ofValue a lifetime in place of {@code lifetime}, unless it gives null. It has no jitter.
 * @param idle gives null for an entry that has no time to idle
 */
record Expiry(
        Duration lifetime,
        Duration absenceLifetime,
        @Nullable Duration refreshAfter,
        double jitter,
        Duration staleIfError,
        @Nullable BiFunction<Object, Object, @Nullable Duration> ofValue,
        @Nullable BiFunction<Object, Object, @Nullable Duration> idle) {
    static final long NO_IDLE_TIME = Long.MAX_VALUE;

    /** Microseconds until an entry is due for a refresh, expires and leaves Redis, and for which it may be served locally. */
    record Life(long refreshIn, long expireIn, long keepFor, long localFor) {}

    Expiry with(Duration other) {
        return new Expiry(
                other,
                Collections.min(List.of(other, absenceLifetime)),
                refreshAfter,
                jitter,
                staleIfError,
                null,
                idle);
    }

    Expiry with(BiFunction<Object, Object, @Nullable Duration> function) {
        return new Expiry(lifetime, absenceLifetime, refreshAfter, jitter, staleIfError, function, idle);
    }

    /** Null if the value, or absence for null, is not to be cached. */
    @Nullable
    Life newLife(Object key, @Nullable Object value) {
        Duration own = value == null || ofValue == null ? null : ofValue.apply(key, value);
        long longest = micros(own != null ? own : value == null ? absenceLifetime : lifetime);
        long idleFor = idleMicros(key, value);
        if (longest < 1000 || idleFor < 1000) {
            return null;
        }
        double share = 1 - jitter * ThreadLocalRandom.current().nextDouble();
        long expireIn = own != null ? longest : Math.max(1000, (long) (share * longest));
        long refreshIn = refreshAfter == null ? expireIn : Math.min(expireIn, (long) (share * micros(refreshAfter)));
        long keepFor = value == null ? expireIn : expireIn + micros(staleIfError);
        return new Life(refreshIn, expireIn, Math.min(keepFor, idleFor), Math.min(refreshIn, unseenMicros(idleFor)));
    }

    long idleMicros(Object key, @Nullable Object value) {
        Duration time = idle == null || value == null ? null : idle.apply(key, value);
        return time == null ? NO_IDLE_TIME : micros(time);
    }

    /** How long reads of an entry may go on without restarting its time to idle, as local hits do. */
    static long unseenMicros(long idleMicros) {
        return idleMicros / 10;
    }

    static long micros(Duration duration) {
        return duration.isNegative()
                ? 0
                : (duration.compareTo(FrameworkCache.FOREVER) < 0 ? duration : FrameworkCache.FOREVER).toNanos() / 1000;
    }
}
