package dev.cinnabar.spring.internal.transaction;

import dev.cinnabar.toolkit.cache.FrameworkCache;
import java.lang.reflect.Type;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A cache as one value type. */
public record View(FrameworkCache<Object, Object> cache, Class<?> rawType) {
    public static View of(FrameworkCache<Object, Object> untyped, Type type) {
        return new View(
                untyped.withValueType(type),
                ClassUtils.resolvePrimitiveIfNecessary(
                        ResolvableType.forType(type).toClass()));
    }
}
