package dev.cinnabar.spring;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.cache.CacheAccess;
import dev.cinnabar.spring.internal.cache.SpringCache;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.CacheManager;

/** Gives Spring's cache annotations the toolkit's two-level caches. A cache is made when its name is first used. */
public final class CinnabarCacheManager implements CacheManager {
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();
    private final Function<String, @Nullable SpringCache> factory;
    private final Supplier<Set<String>> declaredNames;

    /**
     * Makes a manager by hand, in place of the starter's.
     *
     * @param builder builds the toolkit's cache of a name
     * @param types the value type of a name, for reads that do not come from an annotated method; null for any type
     */
    public CinnabarCacheManager(
            Cinnabar cinnabar,
            Function<String, Cache<Object, Object>> builder,
            Function<String, @Nullable Type> types) {
        this(
                name -> {
                    var access = new CacheAccess(
                            builder.apply(name),
                            cinnabar.internal(),
                            types.apply(name),
                            CacheAccess.keys(key -> key, false),
                            Tenants.NONE);
                    return new SpringCache(name, () -> access);
                },
                Set::of);
    }

    /** For the starter's own configuration. It may change in any release. */
    public CinnabarCacheManager(Function<String, @Nullable SpringCache> factory, Supplier<Set<String>> declaredNames) {
        this.declaredNames = declaredNames;
        this.factory = factory;
    }

    /** Null only if a builder customizer has turned off the making of unlisted caches. */
    @Override
    public org.springframework.cache.@Nullable Cache getCache(String name) {
        SpringCache cache = find(name);
        return cache == null ? null : cache.forCurrentCall();
    }

    @Override
    public Collection<String> getCacheNames() {
        return Set.copyOf(caches.keySet());
    }

    /** The toolkit's view of a cache, for batches, tags and statistics. It follows transactions as the annotations do. */
    public <K, V> Cache<K, V> cache(String name, Class<V> valueType) {
        return requireNonNull(find(name), () -> "There is no cache named " + name)
                .toolkitView(valueType);
    }

    /**
     * Evicts all the entries of one {@linkplain TenantResolver tenant}, on every instance. It covers the caches that
     * annotations or properties name, and those that this instance has used.
     *
     * @return false if Redis has not confirmed all of it yet, and it is being retried
     */
    public boolean clearTenant(String tenant) {
        requireNonNull(tenant, "tenant");
        declaredNames.get().forEach(this::find);
        boolean confirmed = true;
        for (SpringCache cache : caches.values()) {
            confirmed &= cache.clearTenant(tenant);
        }
        return confirmed;
    }

    private @Nullable SpringCache find(String name) {
        SpringCache cache = caches.get(name);
        return cache != null ? cache : caches.computeIfAbsent(name, factory);
    }
}
