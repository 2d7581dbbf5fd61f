package dev.cinnabar.toolkit.internal;

import java.time.Duration;

/** How many replicas must have a write before it counts, and how long to wait for them. */
public record Confirmation(int replicas, Duration patience) {
    /** No replica needs to confirm. */
    public static final Confirmation NONE = new Confirmation(0, Duration.ZERO);

    /** Checks what a user passed to {@code confirmedBy}. */
    public static Confirmation of(int replicas, Duration wait) {
        if (replicas < 1 || wait.toMillis() < 1) {
            throw new IllegalArgumentException("Confirmation needs at least 1 replica and a wait of at least 1 ms");
        }
        return new Confirmation(replicas, wait);
    }
}
