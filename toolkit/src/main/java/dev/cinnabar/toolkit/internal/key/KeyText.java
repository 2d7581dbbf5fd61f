package dev.cinnabar.toolkit.internal.key;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The text that stands for a filter's id, or for the key of a lock or limiter. Keys with equal text are the same key. This is a stored format. */
public final class KeyText {
    private static final ClassValue<List<Method>> COMPONENTS = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            List<Method> accessors = Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getAccessor)
                    .toList();
            accessors.forEach(accessor -> accessor.setAccessible(true));
            return accessors;
        }
    };

    private KeyText() {}

    /** Refuses types whose text might differ between processes, or be the same for different keys. */
    public static String of(Object key) {
        String simple = ofSimple(requireNonNull(key, "key"));
        if (simple != null) {
            return simple;
        } else if (key instanceof List<?> parts) {
            return join(parts);
        } else if (key instanceof Object[] parts) {
            return join(Arrays.asList(parts));
        } else if (key instanceof Record) {
            List<?> parts = componentsOf(key);
            return parts.size() == 1 && parts.get(0) != null ? of(parts.get(0)) : join(parts);
        }
        throw new IllegalArgumentException(
                "A " + key.getClass().getName()
                        + " cannot be a key. Use text, a number, a UUID, an enum, a java.time value, bytes, or a record or list of those");
    }

    /** Returns the text of a value that has no parts, or null for any other. */
    static @Nullable String ofSimple(Object key) {
        if (key instanceof String text) {
            return text;
        } else if (key instanceof BigDecimal number) {
            // The plain form of 1e999999999 would fill the heap.
            BigDecimal shortest = number.stripTrailingZeros();
            return Math.abs((long) shortest.scale()) > 100 ? shortest.toString() : shortest.toPlainString();
        } else if (key instanceof Number
                || key instanceof UUID
                || key instanceof Boolean
                || key instanceof Character
                || key instanceof CharSequence
                || key instanceof ZoneId) {
            return key.toString();
        } else if (key instanceof Enum<?> constant) {
            return constant.name();
        } else if (key instanceof TemporalAccessor || key instanceof TemporalAmount || key instanceof Locale) {
            return key.toString();
        } else if (key instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        return null;
    }

    private static List<?> componentsOf(Object record) {
        List<@Nullable Object> parts = new ArrayList<>();
        for (Method accessor : COMPONENTS.get(record.getClass())) {
            try {
                parts.add(accessor.invoke(record));
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException("Cannot read " + accessor + " of a key", e);
            }
        }
        return parts;
    }

    private static String join(List<?> parts) {
        StringJoiner text = new StringJoiner(",", "[", "]");
        for (Object part : parts) {
            text.add(inList(part == null ? null : of(part)));
        }
        return text.toString();
    }

    static String inList(@Nullable String text) {
        return text == null
                ? "\\N"
                : text.isEmpty() ? "\\E" : text.replace("\\", "\\\\").replace(",", "\\,");
    }
}
