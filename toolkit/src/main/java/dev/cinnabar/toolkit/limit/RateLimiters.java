package dev.cinnabar.toolkit.limit;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;

/**
 * Makes rate limiters. Those of the same kind, name and window (or period) share their counts. Limits are not stored, so a
 * changed one applies at once. Limits go up to 10^12 permits, and times from 1 ms to 10 years.
 *
 * <pre>{@code
 * RateLimiter logins = cinnabar.rateLimiters().slidingWindow("login", 5, Duration.ofMinutes(1));
 * if (!logins.tryAcquire(userName).allowed()) { ... }
 * }</pre>
 *
 * <p>For each subject, a fixed window stores one number and a token bucket 16 bytes. A sliding window stores 24 bytes
 * for each millisecond with a grant. A degraded refusal gives one heartbeat as the time to retry.
 *
 * <p>The meter {@code cinnabar.limiter.decisions} counts by {@code kind} and {@code outcome}: {@code allowed},
 * {@code refused} or {@code degraded}.
 */
public interface RateLimiters {
    /** For the toolkit itself: applications call {@code Cinnabar.rateLimiters}. */
    static RateLimiters of(Redis client) {
        return RedisRateLimiters.of(client);
    }

    /** A copy whose limiters follow this policy. */
    RateLimiters whenDown(WhenDown policy);

    /** Allows {@code limit} permits in a window that opens at the first. Twice that can pass around a window's end. */
    RateLimiter fixedWindow(String name, long limit, Duration window);

    /** Allows {@code limit} permits in any span of {@code window}, to the millisecond. */
    RateLimiter slidingWindow(String name, long limit, Duration window);

    /** Allows a burst of {@code capacity}, and returns {@code refill} permits per {@code period}, evenly. It starts full. */
    RateLimiter tokenBucket(String name, long capacity, long refill, Duration period);
}
