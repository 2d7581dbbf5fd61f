package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** One key on its way to an answer, after the local level had none. It belongs to one thread at a time. */
final class Read {
    enum State {
        /** Redis has to be asked. */
        OPEN,
        ANSWERED,
        /** Another caller's flight will answer it. */
        WAITING,
        /** The caller has to load it. Without a grant, the value will not be cached. */
        MISSED
    }

    static final int NO_BREAKER = -1;

    final Caller caller;
    final Object key;
    final String id;
    final long startNanos;
    State state = State.OPEN;

    @Nullable
    Object value;

    /** The source of {@code value}, if other readers may be given it too. */
    @Nullable
    SharedValue kept;

    /** How long it may wait for others' loads, in all. */
    long maxWaitNanos = Long.MAX_VALUE;

    /** Taken before the last attempt to ask Redis. */
    LocalLevel.@Nullable Ticket ticket;

    /** The circuit breaker of that attempt. There is none while the key's invalidation is pending. */
    int breaker = NO_BREAKER;

    /** Why Redis gave no answer at the last attempt. */
    @Nullable
    CinnabarException failure;

    /** Whether {@code value} has expired, and may be served only if loading fails. */
    boolean stale;

    /** Whether the key's last load brought nothing to cache, so that waiting for the next is likely to be in vain. */
    boolean othersNeedNotWait;

    boolean degraded;
    boolean counted = true;
    int waits;

    /** With an answer, this is the right to refresh it. */
    RedisLevel.@Nullable Grant grant;

    Flights.@Nullable Flight flight;

    @Nullable
    Stored unreadable;

    Read(Object key, Caller caller) {
        this(key, caller, System.nanoTime());
    }

    Read(Object key, Caller caller, long startNanos) {
        this.startNanos = startNanos;
        this.caller = caller;
        this.key = key;
        id = CacheKeyText.of(key);
    }

    void answer(@Nullable Object answer, LongAdder counter) {
        value = answer;
        stale = false;
        state = State.ANSWERED;
        count(counter);
    }

    void count(LongAdder counter) {
        if (counted) {
            counter.increment();
        }
    }
}
