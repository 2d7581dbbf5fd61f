package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.Set;

/** Who follows whom. Both changes are safe to repeat. */
public final class Follows {
    private final Links links;

    /** Applications call {@code Cinnabar.follows}. */
    public Follows(Redis redis, String name) {
        links = new Links(redis, "follows", name);
    }

    /** Returns whether this is new. Nobody can follow themselves. */
    public boolean follow(String user, String target) {
        if (user.equals(target)) {
            throw new IllegalArgumentException("A user cannot follow themselves");
        }
        return links.set(Arguments.id("user", user), Arguments.id("target", target), true);
    }

    /** Returns whether the user followed the target. */
    public boolean unfollow(String user, String target) {
        return links.set(Arguments.id("user", user), Arguments.id("target", target), false);
    }

    public boolean isFollowing(String user, String target) {
        return links.exists(user, Arguments.id("target", target));
    }

    /** A page of those whom the user follows, latest first. */
    public List<String> following(String user, long offset, int count) {
        return links.latest(links.from(user), offset, count);
    }

    /** A page of those who follow the user, latest first. */
    public List<String> followers(String user, long offset, int count) {
        return links.latest(links.to(user), offset, count);
    }

    public long followingCount(String user) {
        return links.count(links.from(user));
    }

    public long followerCount(String user) {
        return links.count(links.to(user));
    }

    /** Those whom the user follows and who follow back. */
    public Set<String> mutual(String user) {
        return links.intersection(List.of(links.from(user), links.to(user)));
    }

    /** Those whom both users follow. */
    public Set<String> common(String user, String other) {
        return links.intersection(List.of(links.from(user), links.from(other)));
    }
}
