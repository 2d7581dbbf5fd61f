package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.Redis;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** The value types of one cache. Stored values carry no class names, so each read has to bring its type. */
final class Views {
    private final Cache<Object, Object> cache;
    private final Redis redis;
    private final Map<Type, View> all = new ConcurrentHashMap<>();
    private final Map<Type, View> held = new ConcurrentHashMap<>();
    private final @Nullable View configured;

    Views(Cache<Object, Object> cache, Redis redis, @Nullable Type configuredType) {
        this.cache = cache;
        this.redis = redis;
        configured = configuredType == null ? null : of(configuredType);
    }

    String cacheName() {
        return cache.name();
    }

    ScheduledExecutorService scheduler() {
        return redis.scheduler();
    }

    private View of(Type type) {
        return all.computeIfAbsent(type, unused -> new View(cache, type, redis.codecs()));
    }

    /** The view of a type that the cache is now known to hold. */
    View declared(Type type) {
        View view = held.get(type);
        return view != null ? view : held.computeIfAbsent(type, this::of);
    }

    /** The view for a caller that names no type: the configured one, or the only one that this instance has seen. */
    @Nullable
    View usual() {
        return configured != null || held.size() != 1
                ? configured
                : held.values().iterator().next();
    }

    View narrowedTo(Class<?> type) {
        View usual = usual();
        return usual != null && type.isAssignableFrom(usual.rawType()) ? usual : of(type);
    }

    @Nullable
    View toWrite(@Nullable Object value) {
        View usual = usual();
        if (value == null) {
            return usual != null ? usual : of(Object.class);
        } else if (usual != null && usual.rawType().isInstance(value)) {
            return usual;
        }
        return declared(
                value instanceof List
                        ? List.class
                        : value instanceof Set ? Set.class : value instanceof Map ? Map.class : value.getClass());
    }
}
