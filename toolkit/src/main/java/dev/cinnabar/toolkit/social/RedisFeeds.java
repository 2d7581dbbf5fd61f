package dev.cinnabar.toolkit.social;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Entries;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.Collection;
import java.util.List;

final class RedisFeeds<T> implements Feeds<T> {
    private static final Script POST = Script.beside(RedisFeeds.class, Deduplication.LUA, "post.lua");

    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final Codec<T> codec;
    private final int capacity;

    RedisFeeds(Redis redis, String name, Codec<T> codec, int capacity) {
        this.redis = redis.refusingEviction("feeds", false);
        this.name = requireNonNull(name);
        this.codec = codec;
        this.capacity = Arguments.positive("capacity", capacity);
        space = redis.keys("feed");
    }

    @Override
    public void add(String owner, T entry) {
        redis.eval(POST, key(owner), codec.encode(entry), capacity);
    }

    @Override
    public void addToAll(Collection<String> owners, T entry, String requestId) {
        requireNonNull(requestId);
        byte[] bytes = codec.encode(entry);
        Pipeline.each(
                owners,
                owner -> redis.withExpiringKeys(true)
                        .evalAsync(POST, Deduplication.keys(requestId, key(owner)), bytes, capacity),
                Reply::asBoolean);
    }

    @Override
    public List<T> latest(String owner, long offset, int count) {
        Reply page = redis.lagTolerant().call("LRANGE", key(owner), offset, Arguments.lastOfPage(offset, count));
        return Entries.readable(redis, "feed", key(owner), page.asList(), entry -> codec.decode(entry.asBytes()));
    }

    @Override
    public boolean remove(String owner, T entry) {
        return redis.call("LREM", key(owner), 0, codec.encode(entry)).asBoolean();
    }

    @Override
    public void clear(String owner) {
        redis.call("UNLINK", key(owner));
    }

    private Key key(String owner) {
        return space.key(name, owner);
    }
}
