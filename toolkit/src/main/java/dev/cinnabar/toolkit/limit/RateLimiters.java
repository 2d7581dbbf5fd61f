package dev.cinnabar.toolkit.limit;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;

/**
 * Makes rate limiters. Those of the same kind and name share their counts. Limits are not stored, so a changed one
 * applies at once. Limits go up to 10^12 permits, and times from 1 ms to 10 years.
 *
 * <pre>{@code
 * RateLimiter logins = cinnabar.rateLimiters().slidingWindow("login", 5, Duration.ofMinutes(1));
 * if (!logins.tryAcquire(userName).allowed()) { ... }
 * }</pre>
 */
public final class RateLimiters {
    private static final Script FIXED_WINDOW = Script.beside(RateLimiters.class, "fixed-window.lua");
    private static final Script SLIDING_WINDOW = Script.beside(RateLimiters.class, "sliding-window.lua");
    private static final Script TOKEN_BUCKET = Script.beside(RateLimiters.class, "token-bucket.lua");
    private static final long MAX_PERMITS = 1_000_000_000_000L;
    private static final Duration MAX_TIME = Duration.ofDays(3653);

    private final Redis redis;
    private final WhenDown whenDown;

    private RateLimiters(Redis redis, WhenDown whenDown) {
        this.redis = redis;
        this.whenDown = whenDown;
    }

    /** The same as {@link Cinnabar#rateLimiters()}. */
    public static RateLimiters of(Cinnabar cinnabar) {
        return new RateLimiters(cinnabar.internal(), WhenDown.THROW);
    }

    /** A copy whose limiters follow this policy. */
    public RateLimiters whenDown(WhenDown policy) {
        return new RateLimiters(redis, requireNonNull(policy));
    }

    /** Allows {@code limit} permits in a window that opens at the first. Twice that can pass around a window's end. */
    public RateLimiter fixedWindow(String name, long limit, Duration window) {
        return limiter("fixed-window", FIXED_WINDOW, name, permits("limit", limit), millis("window", window));
    }

    /** Allows {@code limit} permits in any span of {@code window}, to the millisecond. */
    public RateLimiter slidingWindow(String name, long limit, Duration window) {
        return limiter("sliding-window", SLIDING_WINDOW, name, permits("limit", limit), millis("window", window));
    }

    /** Allows a burst of {@code capacity}, and returns {@code refill} permits per {@code period}, evenly. It starts full. */
    public RateLimiter tokenBucket(String name, long capacity, long refill, Duration period) {
        double fillMillis =
                (double) permits("capacity", capacity) * millis("period", period) / permits("refill", refill);
        if (fillMillis > MAX_TIME.toMillis()) {
            throw new IllegalArgumentException(
                    "An empty bucket must fill within 10 years: raise refill or lower capacity");
        }
        return limiter("token-bucket", TOKEN_BUCKET, name, capacity, period.toNanos() / 1000, refill);
    }

    private RateLimiter limiter(String kind, Script script, String name, long limit, long... settings) {
        return new ScriptedLimiter(redis, kind, script, requireNonNull(name), whenDown, limit, settings);
    }

    private static long permits(String setting, long value) {
        if (value < 1 || value > MAX_PERMITS) {
            throw new IllegalArgumentException(setting + " must be from 1 to 10^12, but is " + value);
        }
        return value;
    }

    private static long millis(String setting, Duration value) {
        if (value.compareTo(Duration.ofMillis(1)) < 0 || value.compareTo(MAX_TIME) > 0) {
            throw new IllegalArgumentException(setting + " must be from 1 ms to 10 years, but is " + value);
        }
        return value.toMillis();
    }
}
