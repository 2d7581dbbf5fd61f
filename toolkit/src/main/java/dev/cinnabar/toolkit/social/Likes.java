package dev.cinnabar.toolkit.social;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Once;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Who likes which item. A user counts once. */
public final class Likes {
    private static final Script LIKE = Script.beside(Likes.class, "stamp.lua", "like.lua");
    private static final Script TOGGLE = Script.beside(Likes.class, Once.LUA, "stamp.lua", "toggle.lua");

    private final Redis redis;
    private final Redis reader;
    private final KeySpace space;
    private final String name;

    /** Applications call {@code Cinnabar.likes}. */
    public Likes(Redis redis, String name) {
        this.redis = redis;
        this.name = requireNonNull(name);
        reader = redis.lagTolerant();
        space = redis.keys("likes");
    }

    /** Returns whether the like is new. */
    public boolean like(String item, String user) {
        return redis.eval(LIKE, key(item), Arguments.id("user", user)).asBoolean();
    }

    /** Returns whether there was a like. */
    public boolean unlike(String item, String user) {
        return redis.call("ZREM", key(item), Arguments.id("user", user)).asBoolean();
    }

    /** Returns whether the user now likes the item. */
    public boolean toggle(String item, String user) {
        return redis.eval(TOGGLE, key(item), Arguments.id("user", user)).asBoolean();
    }

    /** As {@link #toggle(String, String)}. A repeat for this item and user within an hour only returns the first result. */
    public boolean toggle(String item, String user, String requestId) {
        List<Key> keys = Once.keys(user.length() + ":" + user + ":" + requireNonNull(requestId), key(item));
        return redis.eval(TOGGLE, keys, Arguments.id("user", user)).asLong() == 1;
    }

    public boolean isLikedBy(String item, String user) {
        return !redis.call("ZSCORE", key(item), Arguments.id("user", user)).isNil();
    }

    /** Those of the items that the user likes. */
    public Set<String> likedAmong(Collection<String> items, String user) {
        Arguments.id("user", user);
        Map<String, Boolean> liked =
                Pipeline.each(items, item -> redis.callAsync("ZSCORE", key(item), user), Reply::asBoolean);
        liked.values().removeIf(is -> !is);
        return liked.keySet();
    }

    public long count(String item) {
        return reader.call("ZCARD", key(item)).asLong();
    }

    public Map<String, Long> counts(Collection<String> items) {
        return Pipeline.each(items, item -> reader.callAsync("ZCARD", key(item)), Reply::asLong);
    }

    /** A page of the users who like the item, latest first. */
    public List<String> who(String item, long offset, int count) {
        return reader.call("ZREVRANGE", key(item), offset, Arguments.lastOfPage(offset, count))
                .asStrings();
    }

    public void clear(String item) {
        redis.call("UNLINK", key(item));
    }

    private Key key(String item) {
        return space.key(name, item);
    }
}
