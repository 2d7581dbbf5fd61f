package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Once;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;

/** A family of 64-bit counters, one for each id, which start at 0. Instances are immutable and cheap. */
public final class Counters {
    private static final Script ADD = Script.beside(Counters.class, Once.LUA, "add.lua");

    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final long lifetimeMillis;

    /** Applications call {@code Cinnabar.counters}. */
    public Counters(Redis redis, String name) {
        this(redis, name, 0);
    }

    private Counters(Redis redis, String name, long lifetimeMillis) {
        this.redis = redis;
        this.name = requireNonNull(name);
        this.lifetimeMillis = lifetimeMillis;
        space = redis.keys("counter");
    }

    /** A view whose counters vanish this long after their first addition. */
    public Counters expiringAfter(Duration lifetime) {
        return new Counters(redis, name, Arguments.positiveMillis("lifetime", lifetime));
    }

    /** Returns the sum. */
    public long add(String id, long amount) {
        Key key = space.key(name, id);
        return (lifetimeMillis == 0 ? redis.call("INCRBY", key, amount) : redis.eval(ADD, key, amount, lifetimeMillis))
                .asLong();
    }

    /** As {@link #add(String, long)}. A repeat for this counter within an hour only returns the first result. */
    public long add(String id, long amount, String requestId) {
        return redis.eval(ADD, Once.keys(requireNonNull(requestId), space.key(name, id)), amount, lifetimeMillis)
                .asLong();
    }

    public long get(String id) {
        return valueOf(redis.lagTolerant().call("GET", space.key(name, id)));
    }

    public Map<String, Long> getAll(Collection<String> ids) {
        Redis reader = redis.lagTolerant();
        return Pipeline.each(ids, id -> reader.callAsync("GET", space.key(name, id)), Counters::valueOf);
    }

    /** Deletes the counter and returns what it held. */
    public long reset(String id) {
        return valueOf(redis.call("GETDEL", space.key(name, id)));
    }

    private static long valueOf(Reply reply) {
        return reply.isNil() ? 0 : reply.asLong();
    }
}
