package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.Set;

/** Tags on items, readable from either end. Both changes are safe to repeat. Tags are compared exactly as given. */
public interface Tags {
    /** For the toolkit itself: applications call {@code Cinnabar.tags}. */
    static Tags of(Redis client, String name) {
        return new RedisTags(client, name);
    }

    /** Outside a Cluster, up to 1,000 tags are added in one atomic step. */
    void add(String item, String... tags);

    void remove(String item, String... tags);

    Set<String> of(String item);

    /** A page of the items with this tag, the latest tagged first. */
    List<String> items(String tag, long offset, int count);

    long count(String tag);

    /** The items that have every one of the tags. */
    Set<String> itemsWithAll(String... tags);
}
