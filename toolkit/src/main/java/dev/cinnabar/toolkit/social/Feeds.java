package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.Collection;
import java.util.List;

/** For each owner, the latest entries up to a capacity. Older ones fall off. */
public interface Feeds<T> {
    /** For the toolkit itself: applications call {@code Cinnabar.feeds}. */
    static <T> Feeds<T> of(Redis client, String name, Codec<T> codec, int capacity) {
        return new RedisFeeds<>(client, name, codec, capacity);
    }

    void add(String owner, T entry);

    /** Adds the entry to each owner's feed. A repeat within an hour reaches only the feeds that were missed. */
    void addToAll(Collection<String> owners, T entry, String requestId);

    /** A page of the feed, latest first. An entry that the codec cannot read is logged and left out. */
    List<T> latest(String owner, long offset, int count);

    /** Removes the entries that encode to the same bytes, and returns whether there were any. */
    boolean remove(String owner, T entry);

    void clear(String owner);
}
