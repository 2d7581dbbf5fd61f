package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.KeyText;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ReflectionUtils;

/** Turns Spring's keys into the toolkit's. Several arguments become a list, as several columns of a binlog mapping do. */
final class CacheKeys {
    // SimpleKey has no accessor, and its text is the same for ("a, b", "c") and ("a", "b, c").
    private static final Field PARAMS = requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));

    static {
        ReflectionUtils.makeAccessible(PARAMS);
    }

    private CacheKeys() {}

    static Object of(Object key) {
        if (key instanceof String || key instanceof Number) {
            return key;
        } else if (key instanceof SimpleKey) {
            return of(requireNonNull(ReflectionUtils.getField(PARAMS, key)));
        } else if (key instanceof Object[] parts) {
            return of(Arrays.asList(parts));
        } else if (key instanceof List<?> parts) {
            List<@Nullable Object> plain = new ArrayList<>(parts.size());
            parts.forEach(part -> plain.add(part == null ? null : of(part)));
            return plain;
        } else if (key instanceof Set<?> members) {
            return members.stream().map(CacheKeys::text).sorted().toList();
        } else if (key instanceof Pageable page) {
            return page.isPaged()
                    ? List.of(page.getOffset(), page.getPageSize(), of(page.getSort()))
                    : of(page.getSort());
        } else if (key instanceof Sort) {
            return key.toString();
        }
        return key;
    }

    static String text(Object key) {
        return KeyText.of(of(key));
    }
}
