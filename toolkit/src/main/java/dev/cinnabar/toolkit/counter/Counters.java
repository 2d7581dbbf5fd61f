package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;

/** A family of 64-bit counters, one for each id, which start at 0. Instances are immutable and cheap. */
public interface Counters {
    /** For the toolkit itself: applications call {@code Cinnabar.counters}. */
    static Counters of(Redis client, String name) {
        return new RedisCounters(client, name);
    }

    /** A view whose counters vanish this long after their first addition. */
    Counters expiringAfter(Duration lifetime);

    /** Returns the sum. */
    long add(String id, long amount);

    /** As {@link #add(String, long)}. A repeat for this counter within an hour only returns the first result. */
    long add(String id, long amount, String requestId);

    long get(String id);

    Map<String, Long> getAll(Collection<String> ids);

    /** Deletes the counter and returns what it held. */
    long reset(String id);
}
