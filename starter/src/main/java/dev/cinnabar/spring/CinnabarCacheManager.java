package dev.cinnabar.spring;

import dev.cinnabar.spring.internal.SpringCache;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.CacheManager;

/**
 * Gives Spring's cache annotations the toolkit's two-level caches. A cache is made when its name is first used.
 */
public final class CinnabarCacheManager implements CacheManager {
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();
    private final Function<String, SpringCache> factory;

    /**
     * @param builder builds the toolkit's cache of a name
     * @param types the value type of a name, for reads that do not come from an annotated method; null if unknown
     */
    public CinnabarCacheManager(
            Cinnabar cinnabar,
            Function<String, Cache<Object, Object>> builder,
            Function<String, @Nullable Type> types) {
        factory = name -> new SpringCache(builder.apply(name), cinnabar, types.apply(name));
    }

    @Override
    public org.springframework.cache.Cache getCache(String name) {
        return find(name).forCurrentCall();
    }

    @Override
    public Collection<String> getCacheNames() {
        return Set.copyOf(caches.keySet());
    }

    /** The toolkit's view of a cache, for batches, tags and statistics. It knows nothing of Spring's transactions. */
    @SuppressWarnings("unchecked") // A cache compares keys by their text, whatever their type.
    public <K, V> Cache<K, V> cache(String name, Class<V> valueType) {
        return (Cache<K, V>) find(name).getNativeCache().withValueType(valueType);
    }

    private SpringCache find(String name) {
        SpringCache cache = caches.get(name);
        return cache != null ? cache : caches.computeIfAbsent(name, factory);
    }
}
