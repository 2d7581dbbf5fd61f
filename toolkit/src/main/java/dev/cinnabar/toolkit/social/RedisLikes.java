package dev.cinnabar.toolkit.social;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

final class RedisLikes implements Likes {
    private static final Script LIKE = Script.beside(RedisLikes.class, "stamp.lua", "like.lua");
    private static final Script TOGGLE = Script.beside(RedisLikes.class, Deduplication.LUA, "stamp.lua", "toggle.lua");

    private final Redis redis;
    private final Redis reader;
    private final KeySpace space;
    private final String name;

    RedisLikes(Redis client, String name) {
        redis = client.refusingEviction("likes", false);
        this.name = requireNonNull(name);
        reader = redis.lagTolerant();
        space = redis.keys("likes");
    }

    @Override
    public boolean like(String item, String user) {
        return redis.eval(LIKE, key(item), Arguments.id("user", user)).asBoolean();
    }

    @Override
    public boolean unlike(String item, String user) {
        return redis.call("ZREM", key(item), Arguments.id("user", user)).asBoolean();
    }

    @Override
    public boolean toggle(String item, String user) {
        return redis.eval(TOGGLE, key(item), Arguments.id("user", user)).asBoolean();
    }

    @Override
    public boolean toggle(String item, String user, String requestId) {
        List<Key> keys = Deduplication.keys(Deduplication.scoped(user, requestId), key(item));
        return redis.withExpiringKeys(true)
                        .eval(TOGGLE, keys, Arguments.id("user", user))
                        .asLong()
                == 1;
    }

    @Override
    public boolean isLikedBy(String item, String user) {
        return !redis.call("ZSCORE", key(item), Arguments.id("user", user)).isNil();
    }

    @Override
    public Set<String> likedAmong(Collection<String> items, String user) {
        Arguments.id("user", user);
        Map<String, Boolean> liked =
                Pipeline.each(items, item -> redis.callAsync("ZSCORE", key(item), user), Reply::asBoolean);
        liked.values().removeIf(is -> !is);
        return liked.keySet();
    }

    @Override
    public long count(String item) {
        return reader.call("ZCARD", key(item)).asLong();
    }

    @Override
    public Map<String, Long> counts(Collection<String> items) {
        return Pipeline.each(items, item -> reader.callAsync("ZCARD", key(item)), Reply::asLong);
    }

    @Override
    public List<String> who(String item, long offset, int count) {
        return reader.call("ZREVRANGE", key(item), offset, Arguments.lastOfPage(offset, count))
                .asStrings();
    }

    @Override
    public void clear(String item) {
        redis.call("UNLINK", key(item));
    }

    private Key key(String item) {
        return space.key(name, item);
    }
}
