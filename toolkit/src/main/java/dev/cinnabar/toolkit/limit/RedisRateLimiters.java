package dev.cinnabar.toolkit.limit;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;

final class RedisRateLimiters implements RateLimiters {
    private static final Script FIXED_WINDOW =
            Script.beside(RedisRateLimiters.class, "fixed-window.lua").withFormerKey();
    private static final Script SLIDING_WINDOW =
            Script.beside(RedisRateLimiters.class, "sliding-window.lua").withFormerKey();
    private static final Script TOKEN_BUCKET =
            Script.beside(RedisRateLimiters.class, "token-bucket.lua").withFormerKey();
    private static final long MAX_PERMITS = 1_000_000_000_000L;
    private static final Duration MAX_TIME = Duration.ofDays(3653);

    private final Redis redis;
    private final WhenDown whenDown;

    private RedisRateLimiters(Redis redis, WhenDown whenDown) {
        this.redis = redis;
        this.whenDown = whenDown;
    }

    static RateLimiters of(Redis client) {
        return new RedisRateLimiters(client, WhenDown.THROW);
    }

    @Override
    public RateLimiters whenDown(WhenDown policy) {
        return new RedisRateLimiters(redis, requireNonNull(policy));
    }

    @Override
    public RateLimiter fixedWindow(String name, long limit, Duration window) {
        return limiter(
                "fixed-window", FIXED_WINDOW, name, window, permits("limit", limit), millis("window", window), 0);
    }

    @Override
    public RateLimiter slidingWindow(String name, long limit, Duration window) {
        return limiter(
                "sliding-window", SLIDING_WINDOW, name, window, permits("limit", limit), millis("window", window), 0);
    }

    @Override
    public RateLimiter tokenBucket(String name, long capacity, long refill, Duration period) {
        double fillMillis =
                (double) permits("capacity", capacity) * millis("period", period) / permits("refill", refill);
        if (fillMillis > MAX_TIME.toMillis()) {
            throw new IllegalArgumentException(
                    "An empty bucket must fill within 10 years: raise refill or lower capacity");
        }
        return limiter("token-bucket", TOKEN_BUCKET, name, period, capacity, period.toNanos() / 1000, refill);
    }

    private RateLimiter limiter(
            String kind, Script script, String name, Duration window, long limit, long period, long refill) {
        return new ScriptedLimiter(
                redis.refusingEviction("rate limiters", true),
                kind,
                script,
                requireNonNull(name),
                window,
                whenDown,
                limit,
                period,
                refill);
    }

    private static long permits(String setting, long value) {
        return Arguments.between(setting, value, 1, MAX_PERMITS);
    }

    private static long millis(String setting, Duration value) {
        return Arguments.between(setting, value, Duration.ofMillis(1), MAX_TIME).toMillis();
    }
}
