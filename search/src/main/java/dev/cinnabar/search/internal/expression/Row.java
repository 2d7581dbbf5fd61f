package dev.cinnabar.search.internal.expression;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Named values: a document's fields, or a step's results. {@link Values} lists their classes. */
public final class Row {
    /** A name is a String, or a Binary for a hash field whose name is not UTF-8. */
    private final Map<Object, @Nullable Object> values = new LinkedHashMap<>(4);

    public @Nullable Object get(String name) {
        Object value = values.get(name);
        return value instanceof Values.Matches matches ? matches.first() : value;
    }

    public void put(Object name, @Nullable Object value) {
        values.put(name, value);
    }

    public Map<Object, @Nullable Object> values() {
        return values;
    }

    /** Estimates the memory that the row takes. */
    public long bytes() {
        long bytes = 120;
        for (Object value : values.values()) {
            bytes += 48 + Values.bytes(value);
        }
        return bytes;
    }
}
