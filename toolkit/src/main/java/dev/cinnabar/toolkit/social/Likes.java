package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Who likes which item. A user counts once. */
public interface Likes {
    /** For the toolkit itself: applications call {@code Cinnabar.likes}. */
    static Likes of(Redis client, String name) {
        return new RedisLikes(client, name);
    }

    /** Returns whether the like is new. */
    boolean like(String item, String user);

    /** Returns whether there was a like. */
    boolean unlike(String item, String user);

    /** Returns whether the user now likes the item. */
    boolean toggle(String item, String user);

    /** As {@link #toggle(String, String)}. A repeat for this item and user within an hour only returns the first result. */
    boolean toggle(String item, String user, String requestId);

    boolean isLikedBy(String item, String user);

    /** Those of the items that the user likes. */
    Set<String> likedAmong(Collection<String> items, String user);

    long count(String item);

    Map<String, Long> counts(Collection<String> items);

    /** A page of the users who like the item, latest first. */
    List<String> who(String item, long offset, int count);

    void clear(String item);
}
