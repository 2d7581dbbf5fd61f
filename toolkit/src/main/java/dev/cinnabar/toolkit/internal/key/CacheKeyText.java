package dev.cinnabar.toolkit.internal.key;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.exact.KeyFields;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The text that stands for a cache key. Keys with equal text share an entry, in every process. This is a stored format.
 *
 * <p>A simple value, and a list of those, has the text that {@link KeyText} gives it, so that the columns of a row can name
 * an entry. Anything else starts with a backslash and its kind or class. A text that starts like a list or like one of those
 * gets a backslash before it. Inside a list, a part that has parts itself is preceded by its length.
 */
public final class CacheKeyText {
    /** A key whose text has been worked out already. Its source is only for the application's own functions to see. */
    public record Verbatim(String text, Object source) {
        public Verbatim(String text) {
            this(text, text);
        }

        /** The key as the application gave it. */
        public static Object sourceOf(Object key) {
            return key instanceof Verbatim verbatim ? verbatim.source : key;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Verbatim verbatim && text.equals(verbatim.text);
        }

        @Override
        public int hashCode() {
            return text.hashCode();
        }
    }

    private static final String TENANT = "\\@";
    private static final int MAX_DEPTH = 100;
    private static final int MAX_PARTS = 1_000_000;

    /** The text of a part, and whether it is that of a simple value. */
    private record Part(String text, boolean isSimple) {}

    /** This part has no text that is the same in every process. */
    private static final class NoText extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        NoText(Object part, String why) {
            super("A " + part.getClass().getName() + " cannot be a key: " + why);
        }
    }

    private final boolean strict;
    private final UnaryOperator<Object> simplify;
    private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>(4));
    private int parts;

    private CacheKeyText(boolean strict, UnaryOperator<Object> simplify) {
        this.strict = strict;
        this.simplify = simplify;
    }

    /** A record is the same key as the list of its components, unless it is one of the cases of an interface. */
    public static String of(Object key) {
        return of(key, false, UnaryOperator.identity());
    }

    /**
     * Returns the text under other rules.
     *
     * @param strict whether to tell apart all that a method could: the classes of records, the scales of decimals, and the
     *     order of linked or sorted sets and maps
     * @param simplify replaces the key, and each of its parts, with what it stands for
     */
    public static String of(Object key, boolean strict, UnaryOperator<Object> simplify) {
        if (requireNonNull(key, "key") instanceof String text) {
            return alone(text);
        } else if (key instanceof Long || key instanceof Integer) {
            return key.toString();
        } else if (key instanceof Verbatim verbatim) {
            return verbatim.text();
        }
        Part whole = new CacheKeyText(strict, simplify).part(key);
        return whole.isSimple ? alone(whole.text) : whole.text;
    }

    /** What the text of a tenant's keys starts with. The cache also gives each of their entries this as a tag. */
    public static String tenantTag(String tenant) {
        return TENANT + KeySpace.escape(tenant) + '|';
    }

    /** The {@link #tenantTag} in a key's text, or null if it belongs to no tenant. */
    public static @Nullable String tenantTagIn(String text) {
        return text.startsWith(TENANT) ? text.substring(0, text.indexOf('|') + 1) : null;
    }

    /** Whether the key has no parts. */
    public static boolean isSimple(Object key) {
        return KeyText.ofSimple(key) != null;
    }

    private static String alone(String simple) {
        return !simple.isEmpty() && (simple.charAt(0) == '[' || simple.charAt(0) == '\\') ? '\\' + simple : simple;
    }

    private Part part(Object given) {
        if (++parts > MAX_PARTS || enclosing.size() > MAX_DEPTH) {
            throw new NoText(given, "it is in a key of over " + MAX_PARTS + " parts or " + MAX_DEPTH + " levels");
        }
        Object key = KeyFields.unproxied(simplify.apply(given));
        if (key instanceof Enum<?> constant && isSealedCase(constant.getDeclaringClass())) {
            return named(constant.getDeclaringClass().getName(), List.of(constant.name()));
        }
        String simple = strict && key instanceof BigDecimal ? key.toString() : KeyText.ofSimple(key);
        if (simple != null) {
            return new Part(simple, true);
        } else if (!enclosing.add(key)) {
            throw new NoText(key, "it refers to itself");
        }
        try {
            return compound(key);
        } finally {
            enclosing.remove(key);
        }
    }

    @SuppressWarnings("JavaUtilDate") // Applications pass them.
    private Part compound(Object key) {
        if (key instanceof Set<?> members) {
            return new Part(
                    "\\:set" + members(members, key instanceof LinkedHashSet || key instanceof SortedSet), false);
        } else if (key instanceof Collection<?> elements) {
            return list(elements);
        } else if (key instanceof Map<?, ?> map) {
            return new Part(
                    "\\:map" + members(map.entrySet(), key instanceof LinkedHashMap || key instanceof SortedMap),
                    false);
        } else if (key instanceof Map.Entry<?, ?> entry) {
            return list(Arrays.asList(entry.getKey(), entry.getValue()));
        } else if (key.getClass().isArray()) {
            List<@Nullable Object> elements = new ArrayList<>();
            for (int i = 0; i < Array.getLength(key); i++) {
                elements.add(Array.get(key, i));
            }
            return list(elements);
        } else if (key instanceof Optional<?> optional) {
            return named("optional", optional.stream().toList());
        } else if (key instanceof Date date) {
            // Their own text depends on the time zone, and drops the milliseconds.
            return named(
                    "date", List.of(date.getTime(), date instanceof Timestamp time ? time.getNanos() % 1_000_000 : 0));
        } else if (key instanceof Calendar time) {
            return named(
                    "calendar",
                    List.of(time.getTimeInMillis(), time.getTimeZone().getID()));
        }
        return object(key);
    }

    private Part object(Object key) {
        Class<?> type = key.getClass();
        List<@Nullable Object> fields = type == Object.class ? null : KeyFields.of(key);
        if (fields != null && type.isRecord()) {
            if (strict || isCase(type)) {
                return named(type.getName(), fields);
            }
            Object only = fields.size() == 1 ? fields.get(0) : null;
            return only != null ? part(only) : fields.isEmpty() ? named(type.getName(), fields) : list(fields);
        }
        boolean hasText = KeyFields.hasOwnText(key) && !type.isHidden();
        if (fields != null) {
            try {
                return named(type.getName(), fields);
            } catch (NoText e) {
                if (!hasText) {
                    throw e;
                }
            }
        } else if (!hasText) {
            throw new NoText(key, "it has neither fields that can be read nor a toString method");
        }
        return new Part("\\=" + type.getName() + ':' + key, false);
    }

    /** Whether a method could take this record and another through one parameter. */
    private static boolean isCase(Class<?> record) {
        return Arrays.stream(record.getInterfaces())
                .anyMatch(type -> !type.getName().startsWith("java."));
    }

    private static boolean isSealedCase(Class<?> type) {
        return Arrays.stream(type.getInterfaces()).anyMatch(Class::isSealed);
    }

    private Part named(String name, Collection<?> elements) {
        return new Part("\\:" + name + list(elements).text, false);
    }

    private Part list(Collection<?> elements) {
        return new Part('[' + String.join(",", inList(elements)) + ']', false);
    }

    private String members(Collection<?> members, boolean haveOrder) {
        List<String> texts = inList(members);
        if (!(strict && haveOrder)) {
            Collections.sort(texts);
        }
        return '[' + String.join(",", texts) + ']';
    }

    private List<String> inList(Collection<?> elements) {
        List<String> texts = new ArrayList<>();
        for (Object element : elements) {
            Part part = element == null ? null : part(element);
            texts.add(
                    part == null || part.isSimple
                            ? KeyText.inList(part == null ? null : part.text)
                            : "\\" + part.text.length() + ':' + part.text);
        }
        return texts;
    }
}
