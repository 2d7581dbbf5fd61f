package dev.cinnabar.search.internal.base;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.ReplyWriter;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a reply that was built as plain Java values, perhaps on another thread. */
public final class Replies {
    /** A simple string, as opposed to one of any bytes. */
    public record Status(String text) {}

    private Replies() {}

    /** Returns a map that keeps its order, and may be added to. */
    public static Map<Object, @Nullable Object> map(@Nullable Object... keysAndValues) {
        Map<Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            map.put(requireNonNull(keysAndValues[i]), keysAndValues[i + 1]);
        }
        return map;
    }

    /** Returns RESP3's frame around the results of a search or an aggregation. */
    public static Object results(long total, List<?> results) {
        return map(
                "attributes",
                List.of(),
                "format",
                new Status("STRING"),
                "results",
                results,
                "total_results",
                total,
                "warning",
                List.of());
    }

    public static void write(ReplyWriter reply, @Nullable Object value) {
        if (value == null) {
            reply.nil();
        } else if (value instanceof byte[] bytes) {
            reply.bulk(bytes);
        } else if (value instanceof String text) {
            reply.bulk(text);
        } else if (value instanceof Strings.Binary binary) {
            reply.bulk(Strings.bytes(binary.name()));
        } else if (value instanceof Double number) {
            reply.real(number);
        } else if (value instanceof Number number) {
            reply.integer(number.longValue());
        } else if (value instanceof Status status) {
            reply.simple(status.text());
        } else if (value instanceof Map<?, ?> map) {
            reply.map(map.size());
            map.forEach((key, element) -> {
                write(reply, key);
                write(reply, element);
            });
        } else {
            Collection<?> elements = (Collection<?>) value;
            if (elements instanceof Set) {
                reply.set(elements.size());
            } else {
                reply.array(elements.size());
            }
            elements.forEach(element -> write(reply, element));
        }
    }
}
