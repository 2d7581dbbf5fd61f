package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.Set;

/** Who follows whom. Both changes are safe to repeat. */
public interface Follows {
    /** For the toolkit itself: applications call {@code Cinnabar.follows}. */
    static Follows of(Redis client, String name) {
        return new RedisFollows(client, name);
    }

    /** Returns whether this is new. Nobody can follow themselves. */
    boolean follow(String user, String target);

    /** Returns whether the user followed the target. */
    boolean unfollow(String user, String target);

    boolean isFollowing(String user, String target);

    /** A page of those whom the user follows, latest first. */
    List<String> following(String user, long offset, int count);

    /** A page of those who follow the user, latest first. */
    List<String> followers(String user, long offset, int count);

    long followingCount(String user);

    long followerCount(String user);

    /** Those whom the user follows and who follow back. */
    Set<String> mutual(String user);

    /** Those whom both users follow. */
    Set<String> common(String user, String other);
}
