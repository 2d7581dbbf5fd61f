package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.cache.Cache;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A cache as one value type. */
final class View {
    private static final Logger LOG = LoggerFactory.getLogger(View.class);
    private static final int MAX_SHAPES = 1024;

    private final Cache<Object, Object> cache;
    private final Type type;
    private final Class<?> rawType;
    private final Codec<Object> codec;
    private final Set<Object> proven = ConcurrentHashMap.newKeySet();
    private final Set<Class<?>> reported = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("unchecked") // The codec is given only values of its type.
    View(Cache<Object, Object> untyped, Type type, Codecs codecs) {
        this.type = type;
        cache = untyped.withValueType(type);
        rawType = ClassUtils.resolvePrimitiveIfNecessary(
                ResolvableType.forType(type).toClass());
        codec = (Codec<Object>) codecs.forType(type);
    }

    Cache<Object, Object> cache() {
        return cache;
    }

    Class<?> rawType() {
        return rawType;
    }

    /** Whether another instance would read the value back as what it is. A shape is tried until one of its values passes. */
    boolean canStore(@Nullable Object value) {
        if (value == null) {
            return true;
        }
        Object shape = shapeOf(value);
        if (proven.contains(shape)) {
            return true;
        }
        String problem;
        try {
            Object copy = codec.decode(codec.encode(value));
            if (isSameKind(value, copy)) {
                if (proven.size() < MAX_SHAPES) {
                    proven.add(shape);
                }
                return true;
            }
            problem = "it would come back as other classes";
        } catch (CodecException e) {
            problem = String.valueOf(e.getMessage());
        }
        if (reported.add(value.getClass())) {
            LOG.warn(
                    "The cache {} does not store a {} as {}: {}. Declare the exact type, or name its subtypes with @JsonTypeInfo",
                    cache.name(),
                    value.getClass().getName(),
                    type.getTypeName(),
                    problem);
        }
        return false;
    }

    /** A value's class, with those of its items: that one list passed says nothing of a list with a subclass in it. */
    private static Object shapeOf(Object value) {
        if (value instanceof Map<?, ?> map) {
            return List.of(value.getClass(), classesIn(map.keySet()), classesIn(map.values()));
        }
        return value instanceof Collection<?> items ? List.of(value.getClass(), classesIn(items)) : value.getClass();
    }

    private static boolean isSameKind(@Nullable Object value, @Nullable Object copy) {
        if (value == null || copy == null) {
            return value == null && copy == null;
        } else if (value instanceof Map<?, ?> map && copy instanceof Map<?, ?> copied) {
            return isSameKind(map.keySet(), copied.keySet()) && isSameKind(map.values(), copied.values());
        } else if (value instanceof Collection<?> items && copy instanceof Collection<?> copied) {
            return (!(value instanceof Set) || copy instanceof Set)
                    && classesIn(items).equals(classesIn(copied));
        }
        return value.getClass() == copy.getClass();
    }

    private static Set<Class<?>> classesIn(Collection<?> items) {
        Set<Class<?>> classes = new HashSet<>();
        for (Object item : items) {
            if (item != null) {
                classes.add(
                        item instanceof Map
                                ? Map.class
                                : item instanceof Collection ? Collection.class : item.getClass());
            }
        }
        return classes;
    }
}
