package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;

final class RedisCounters implements Counters {
    private static final Script ADD = Script.beside(RedisCounters.class, Deduplication.LUA, "add.lua");

    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final long lifetimeMillis;

    RedisCounters(Redis redis, String name) {
        this(redis.refusingEviction("counters", true), name, 0);
    }

    private RedisCounters(Redis redis, String name, long lifetimeMillis) {
        this.redis = redis;
        this.name = requireNonNull(name);
        this.lifetimeMillis = lifetimeMillis;
        space = redis.keys("counter");
    }

    @Override
    public Counters expiringAfter(Duration lifetime) {
        return new RedisCounters(redis, name, Arguments.positiveMillis("lifetime", lifetime));
    }

    @Override
    public long add(String id, long amount) {
        Key key = space.key(name, id);
        return (lifetimeMillis == 0
                        ? redis.withExpiringKeys(false).call("INCRBY", key, amount)
                        : redis.eval(ADD, key, amount, lifetimeMillis))
                .asLong();
    }

    @Override
    public long add(String id, long amount, String requestId) {
        return redis.eval(
                        ADD, Deduplication.keys(requireNonNull(requestId), space.key(name, id)), amount, lifetimeMillis)
                .asLong();
    }

    @Override
    public long get(String id) {
        return valueOf(redis.lagTolerant().call("GET", space.key(name, id)));
    }

    @Override
    public Map<String, Long> getAll(Collection<String> ids) {
        Redis reader = redis.lagTolerant();
        return Pipeline.each(ids, id -> reader.callAsync("GET", space.key(name, id)), RedisCounters::valueOf);
    }

    @Override
    public long reset(String id) {
        return valueOf(redis.call("GETDEL", space.key(name, id)));
    }

    private static long valueOf(Reply reply) {
        return reply.isNil() ? 0 : reply.asLong();
    }
}
