package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a table's changes do to a cache. With no columns, they clear it.
 *
 * @param key computes the key from the columns' values; if null, the key is the value, or the list of them
 */
record Mapping(
        String table,
        Cache<Object, ?> cache,
        List<String> columns,
        @Nullable Function<List<@Nullable Object>, @Nullable Object> key) {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogInvalidator.class);

    /** Clearing is cheaper than invalidating more spellings of one key than this. */
    private static final int MAX_SPELLINGS = 256;

    /** A row before or after a change. */
    interface Image {
        /** Returns null if the log leaves the column out, and throws if its value cannot be read. */
        @Nullable
        KeyVariants get(String column);
    }

    /** Fails the start unless the key can be made from the table's columns, which {@code find} looks up by name. */
    void requireKeyIn(Set<String> names, Function<String, @Nullable KeyColumn> find) {
        for (String name : columns) {
            KeyColumn column = find.apply(name);
            if (column == null) {
                throw new BinlogException("The table " + table + " has no column " + name + ", only " + names);
            }
            String subject = "The column " + name + " of " + table + " has the type " + column.type();
            if (column.use() == KeyColumn.Use.NONE) {
                throw new BinlogException(subject + ", which cannot be read as a key. Use clear(table, cache)");
            }
            if (column.use() == KeyColumn.Use.KEY_FUNCTION_ONLY && key == null) {
                throw new BinlogException(
                        subject + ", whose spelling depends on a time zone. Give a function that makes"
                                + " the key from its Instant, or use clear(table, cache)");
            }
        }
    }

    /** Invalidates the row's old and new key, or clears the cache if either cannot be known. */
    void addRow(Changes changes, @Nullable Image before, @Nullable Image after) {
        if (changes.clears(cache)) {
            return;
        }
        try {
            if (columns.isEmpty()
                    || (before != null && !addKeys(changes, before, null))
                    || (after != null && !addKeys(changes, after, before))) {
                changes.clear(cache);
            }
        } catch (RuntimeException e) {
            LOG.warn("Cannot make a key for {}, so the cache is cleared", this, e);
            changes.clear(cache);
        }
    }

    /** A column that an update's new image leaves out has not changed. Returns false if a key cannot be known. */
    private boolean addKeys(Changes changes, Image image, @Nullable Image unchanged) {
        List<KeyVariants> parts = new ArrayList<>(columns.size());
        for (String column : columns) {
            KeyVariants part = image.get(column);
            if (part == null && unchanged != null) {
                part = unchanged.get(column);
            }
            if (part == null) {
                return false;
            }
            parts.add(key == null ? part : part.forKeyFunction());
        }
        int count = 1;
        for (KeyVariants part : parts) {
            count *= part.all().size();
            if (count > MAX_SPELLINGS) {
                return false;
            }
        }
        // Each number below the count picks one spelling of each part, as its digits would in a mixed base.
        for (int number = 0; number < count; number++) {
            List<@Nullable Object> values = new ArrayList<>(parts.size());
            int rest = number;
            for (KeyVariants part : parts) {
                values.add(part.all().get(rest % part.all().size()));
                rest /= part.all().size();
            }
            invalidate(changes, keyOf(values, number == 0));
        }
        return true;
    }

    private @Nullable Object keyOf(List<@Nullable Object> values, boolean asInTheRow) {
        if (key == null) {
            return values.size() == 1 ? values.get(0) : values;
        }
        try {
            return key.apply(values);
        } catch (RuntimeException e) {
            if (asInTheRow) {
                throw e;
            }
            return null; // The application has no key of this spelling, as with an enum's name in lower case.
        }
    }

    private void invalidate(Changes changes, @Nullable Object spelled) {
        if (spelled != null) {
            changes.invalidate(cache, CacheKeyText.of(spelled));
        }
    }

    /** Instances share a reader only if this text is the same for their mappings, so it must stay stable. */
    @Override
    public String toString() {
        return table + " " + columns + " -> " + cache.name();
    }
}
