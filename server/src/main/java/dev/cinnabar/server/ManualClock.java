package dev.cinnabar.server;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A clock that moves only when told to, so that tests can age keys without sleeping.
 *
 * <p>A command sent after {@link #advance} returns sees the new time. What the server does unasked, such as expiry events
 * and blocking time-outs, follows within a tenth of a second. Safe for use by several threads.
 */
public final class ManualClock implements InstantSource {
    private final AtomicReference<Instant> now;

    /** Starts at the present time, to the millisecond. */
    public ManualClock() {
        this(Instant.ofEpochMilli(System.currentTimeMillis()));
    }

    /** Starts at the given time. */
    public ManualClock(Instant start) {
        now = new AtomicReference<>(requireNonNull(start));
    }

    /**
     * Moves the clock forwards.
     *
     * @throws IllegalArgumentException if the duration is negative
     */
    public void advance(Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException("A clock cannot go back: " + duration);
        }
        now.updateAndGet(instant -> instant.plus(duration));
    }

    @Override
    public Instant instant() {
        return requireNonNull(now.get());
    }
}
