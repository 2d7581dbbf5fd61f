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

/**
 * Gives Spring's cache annotations the toolkit's two-level caches. A cache is made when its name is first used.
 *
 * <p>If a load throws, or {@code unless} rejects its result, the waiting callers all run the method themselves, and for
 * ten seconds no caller waits for that key. A {@code FLUSHALL} through Spring's Lettuce client reaches the local level
 * at once. A move of the embedded server's {@code ManualClock} reaches it as a flush does.
 *
 * <p>Beside another manager, this one is the bean {@code cinnabarCacheManager}. A wrapper must call its
 * {@code getCache} each time, and not keep the result. A {@code CacheCustomizer} bean can give one cache another codec,
 * with {@code builder.codecs(Codecs.json())}. A load that fails during a warm-up is logged, and ends that cache's
 * warm-up.
 *
 * <p>What becomes of {@code spring.cache.*}, a {@code RedisCacheConfiguration} bean or a
 * {@code RedisCacheManagerBuilderCustomizer}:
 *
 * <ul>
 *   <li>A lifetime, a {@code TtlFunction}, time to idle, a key prefix (also one for each tenant), null values, cache
 *       names, key converters: It applies.
 *   <li>A value serializer other than Java's: It stores that cache's values.
 *   <li>Statistics, transaction awareness, locking, a batch strategy, a key serializer: None of these is needed. The
 *       {@code cache.gets}, {@code cache.puts} and {@code cache.removals} meters are always there.
 *   <li>No key prefix, your own {@code RedisCacheWriter}, another provider's properties: The start fails, and names the
 *       replacement.
 * </ul>
 *
 * <p>Inside a transaction:
 *
 * <ul>
 *   <li>{@code putIfAbsent}: It acts at once, and a rollback evicts its value.
 *   <li>A load, read-write: The transaction reuses it. It is cached at the commit, since it may show uncommitted rows;
 *       others wait up to 250 ms for that.
 *   <li>Another caller is loading the key: It waits for a second at most, as that caller may need its connection.
 *   <li>A rollback to a savepoint: The transaction's puts so far become evictions, and its loads are not cached.
 *   <li>{@code beforeInvocation = true}: It evicts at once, and again after the method, its future or publisher, or the
 *       commit.
 * </ul>
 *
 * <p>Nothing is cached from a READ UNCOMMITTED transaction, or from one whose manager is not a bean.
 *
 * <p>For a method that returns a future or a publisher, or suspends:
 *
 * <ul>
 *   <li>Cancelling frees the lease. With a second cache or cache annotation, or in a transaction, each caller loads for
 *       itself.
 *   <li>A caller on an event loop of Reactor or Netty, or on a coroutine's shared dispatcher, never blocks, and gets
 *       its result once the writes to Redis are done. Any other caller waits for Redis, and runs the method, on its own
 *       thread.
 *   <li>Inheritable thread-locals reach only a refresh, and a future's method that runs after another caller's load
 *       failed. That method's result is not cached.
 *   <li>A refresh runs on a caller's thread if the method has a second cache or cache annotation, or if its key comes
 *       out differently in the background.
 * </ul>
 */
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
