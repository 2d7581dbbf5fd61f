package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.util.List;
import java.util.Set;

final class RedisFollows implements Follows {
    private final Links links;

    RedisFollows(Redis redis, String name) {
        links = new Links(redis, "follows", name);
    }

    @Override
    public boolean follow(String user, String target) {
        if (user.equals(target)) {
            throw new IllegalArgumentException("A user cannot follow themselves");
        }
        return links.set(Arguments.id("user", user), List.of(Arguments.id("target", target)), true) == 1;
    }

    @Override
    public boolean unfollow(String user, String target) {
        return links.set(Arguments.id("user", user), List.of(Arguments.id("target", target)), false) == 1;
    }

    @Override
    public boolean isFollowing(String user, String target) {
        return links.exists(user, Arguments.id("target", target));
    }

    @Override
    public List<String> following(String user, long offset, int count) {
        return links.latest(links.from(user), offset, count);
    }

    @Override
    public List<String> followers(String user, long offset, int count) {
        return links.latest(links.to(user), offset, count);
    }

    @Override
    public long followingCount(String user) {
        return links.count(links.from(user));
    }

    @Override
    public long followerCount(String user) {
        return links.count(links.to(user));
    }

    @Override
    public Set<String> mutual(String user) {
        return links.intersection(List.of(links.from(user), links.to(user)));
    }

    @Override
    public Set<String> common(String user, String other) {
        return links.intersection(List.of(links.from(user), links.from(other)));
    }
}
