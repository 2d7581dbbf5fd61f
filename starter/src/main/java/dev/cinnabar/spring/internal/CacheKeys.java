package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import dev.cinnabar.toolkit.internal.key.KeyText;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Turns Spring's keys into the toolkit's. Several arguments become a list, as several columns of a binlog mapping do. */
public final class CacheKeys {
    // SimpleKey has no accessor, and its text is the same for ("a, b", "c") and ("a", "b, c").
    private static final Field PARAMS = requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));

    private static final String SIMPLE_KEY = "SimpleKey [";

    static {
        ReflectionUtils.makeAccessible(PARAMS);
    }

    /** One list or array, which is not the same key as several arguments. */
    public record OneList(Object elements) {}

    /**
     * The key of an empty list. It keeps findByIds(List.of()) apart from findAll(), also in a cache that turns a record
     * into the list of its components.
     */
    private record EmptyList() {}

    private record Paging(long offset, int size, Sort sort) {}

    private CacheKeys() {}

    /** Returns the key of a cache entry. Records of different classes are different keys. */
    public static Object of(Object key) {
        return cacheKey(key, true);
    }

    /** As {@link #of}, for a cache whose keys the binlog builds from columns: a plain record is the list of its components. */
    public static Object ofColumns(Object key) {
        return cacheKey(key, false);
    }

    /** Marks a key that came through Spring's interface, where a list is one argument. To the toolkit it is several. */
    public static Object fromSpring(Object key) {
        return isList(key) ? new OneList(key) : key;
    }

    private static boolean isList(Object key) {
        return !isPlain(key)
                && ((key instanceof Collection && !(key instanceof Set))
                        || (key.getClass().isArray() && !(key instanceof byte[])));
    }

    private static boolean isPlain(Object key) {
        return key instanceof String || key instanceof Long || key instanceof Integer;
    }

    private static Object cacheKey(Object key, boolean strict) {
        return isPlain(key)
                ? key
                : new CacheKeyText.Verbatim(
                        CacheKeyText.of(key, strict, CacheKeys::simplify),
                        key instanceof SimpleKey ? arguments(key) : key instanceof OneList one ? one.elements : key);
    }

    /**
     * Returns other ways to write a key that {@link #of} gave. RedisCacheManager goes by text alone, so applications cache
     * under one of these and evict under another. Here each has its own entry, and a write of one evicts the others.
     */
    public static List<Object> aliases(Object key) {
        Object source = CacheKeyText.Verbatim.sourceOf(key);
        if (source instanceof String text) {
            return aliasesOfText(text);
        } else if (isList(source) || source instanceof Set) {
            Collection<?> parts = source instanceof Collection<?> elements
                    ? elements
                    : Arrays.asList(ObjectUtils.toObjectArray(source));
            List<?> list = new ArrayList<>(parts);
            return parts.stream().allMatch(part -> part == null || CacheKeyText.isSimple(part))
                    ? List.of(list, new OneList(list), StringUtils.collectionToCommaDelimitedString(parts))
                    : List.of(list, new OneList(list));
        }
        return CacheKeyText.isSimple(source) ? List.of() : List.of(source.toString());
    }

    private static List<Object> aliasesOfText(String text) {
        if (text.startsWith(SIMPLE_KEY) && text.endsWith("]")) {
            String parts = text.substring(SIMPLE_KEY.length(), text.length() - 1);
            return List.of(parts.isEmpty() ? List.of() : List.of(parts.split(", ?", -1)));
        }
        return text.indexOf(',') < 0 ? List.of() : List.of(new OneList(text.split(",", -1)));
    }

    private static Object simplify(Object key) {
        if (key instanceof SimpleKey) {
            return arguments(key);
        } else if (key instanceof OneList one && ObjectUtils.isEmpty(one.elements)) {
            return new EmptyList();
        } else if (key instanceof Pageable page) {
            return page.isPaged()
                    ? new Paging(page.getOffset(), page.getPageSize(), page.getSort())
                    : new Paging(0, -1, page.getSort());
        } else if (key instanceof Sort sort) {
            return sort.stream()
                    .map(order -> List.of(
                            order.getProperty(), order.getDirection(), order.isIgnoreCase(), order.getNullHandling()))
                    .toList();
        }
        return key;
    }

    private static List<?> arguments(Object simpleKey) {
        return Arrays.asList((Object[]) requireNonNull(ReflectionUtils.getField(PARAMS, simpleKey)));
    }

    /** Returns the name of a lock, a limiter or an idempotent call. This is a stored format. */
    public static String text(Object key) {
        return KeyText.of(asLists(key));
    }

    private static Object asLists(Object key) {
        if (key instanceof SimpleKey) {
            return asLists(arguments(key));
        } else if (key instanceof Object[] parts) {
            return asLists(Arrays.asList(parts));
        } else if (key instanceof List<?> parts) {
            List<@Nullable Object> plain = new ArrayList<>(parts.size());
            parts.forEach(part -> plain.add(part == null ? null : asLists(part)));
            return plain;
        } else if (key instanceof Set<?> members) {
            return members.stream().map(CacheKeys::text).sorted().toList();
        } else if (key instanceof Pageable page) {
            return page.isPaged()
                    ? List.of(page.getOffset(), page.getPageSize(), asLists(page.getSort()))
                    : asLists(page.getSort());
        } else if (key instanceof Sort) {
            return key.toString();
        }
        return key;
    }
}
