package dev.cinnabar.spring;

import java.time.Duration;

/** A {@link RateLimited} method refused a call. */
public final class RateLimitExceededException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Duration retryAfter;

    public RateLimitExceededException(String limiter, Duration retryAfter) {
        // Refusals come in floods, and a stack trace would be most of their cost.
        super(
                "The rate limit '" + limiter + "' is used up; retry in " + retryAfter.toMillis() + " ms",
                null,
                true,
                false);
        this.retryAfter = retryAfter;
    }

    /** The time until the same call can succeed. */
    public Duration retryAfter() {
        return retryAfter;
    }
}
