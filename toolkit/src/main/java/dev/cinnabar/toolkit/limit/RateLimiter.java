package dev.cinnabar.toolkit.limit;

/** Limits each subject, such as a user or an address, by itself. It is thread-safe, and only the server's clock counts. */
public interface RateLimiter {
    /** Spends one of the subject's permits, if it has one. */
    default Decision tryAcquire(String subject) {
        return tryAcquire(subject, 1);
    }

    /**
     * Spends all of these permits, or none.
     *
     * @throws IllegalArgumentException if they are fewer than 1, or more than the limit and so could never be granted
     */
    Decision tryAcquire(String subject, long permits);

    /** The permits that the subject has now. It spends none, and throws if Redis is down. */
    long remaining(String subject);

    /** Gives the subject all its permits back. It throws if Redis is down. */
    void reset(String subject);

    /** The most permits that a subject can have. */
    long limit();
}
