package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

final class RedisTags implements Tags {
    private final Links links;

    RedisTags(Redis redis, String name) {
        links = new Links(redis, "tags", name);
    }

    @Override
    public void add(String item, String... tags) {
        set(item, tags, true);
    }

    @Override
    public void remove(String item, String... tags) {
        set(item, tags, false);
    }

    private void set(String item, String[] tags, boolean tagged) {
        Arguments.id("item", item);
        Arrays.stream(tags).forEach(tag -> Arguments.id("tag", tag));
        links.set(item, List.of(tags), tagged);
    }

    @Override
    public Set<String> of(String item) {
        return new LinkedHashSet<>(links.latest(links.from(item), 0, Integer.MAX_VALUE));
    }

    @Override
    public List<String> items(String tag, long offset, int count) {
        return links.latest(links.to(tag), offset, count);
    }

    @Override
    public long count(String tag) {
        return links.count(links.to(tag));
    }

    @Override
    public Set<String> itemsWithAll(String... tags) {
        Arguments.positive("The number of tags", tags.length);
        return links.intersection(Arrays.stream(tags).map(links::to).toList());
    }
}
