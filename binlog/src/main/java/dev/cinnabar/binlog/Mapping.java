package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.cache.Cache;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a table's changes do to a cache. With no columns, they clear it. */
record Mapping(
        Table table,
        Cache<Object, ?> cache,
        List<String> columns,
        Function<List<@Nullable Object>, @Nullable Object> key) {
    @Override
    public String toString() {
        return table + " " + columns + " -> " + cache.name();
    }
}
