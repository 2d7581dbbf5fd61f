package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.internal.CacheKeys;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.transaction.Hit;
import dev.cinnabar.spring.internal.transaction.PersistenceContexts;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.spring.internal.transaction.View;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.FrameworkCache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One toolkit cache, read and written with regard to the thread's {@link Transaction} and persistence context. Spring's
 * interface and the toolkit's both come through here. Keys are those that {@link #keyOf} gives.
 *
 * <p>Tenants share the cache. Each has a light copy of this object, which marks its keys.
 */
public final class CacheAccess {
    /**
     * How long a caller that holds a database connection waits for another's load. It is short, because that loader may
     * need the connection or the caller's row locks.
     */
    private static final Duration WAIT_WITH_CONNECTION = Duration.ofSeconds(1);

    /** What a read does after a miss. */
    enum Mode {
        /** It takes no lease. */
        PEEK,
        /** It takes the lease, or waits for its holder. */
        LOAD
    }

    final FrameworkCache<Object, Object> cache;
    final ScheduledExecutorService scheduler;
    final @Nullable String tenant;
    private final String tenantTag;
    private final InstantSource clock;
    private final Tenants tenants;
    private final UnaryOperator<Object> keys;

    /** By type, or by the {@link MethodLifetime} of the one method that a view serves. */
    private final Map<Object, View> views;

    private final View byHand;
    private final LongAdder puts;
    private final LongAdder removals;

    /** @param valueType the type of reads that name none */
    public CacheAccess(
            Cache<Object, Object> cache,
            Redis redis,
            @Nullable Type valueType,
            UnaryOperator<Object> keys,
            Tenants tenants) {
        this.cache = (FrameworkCache<Object, Object>) cache;
        this.keys = keys;
        this.tenants = tenants;
        scheduler = redis.scheduler();
        clock = redis.clock();
        tenant = null;
        tenantTag = "";
        views = new ConcurrentHashMap<>();
        puts = new LongAdder();
        removals = new LongAdder();
        byHand = view(requireNonNullElse(valueType, Object.class));
    }

    private CacheAccess(CacheAccess shared, String tenant) {
        this.tenant = tenant;
        tenantTag = CacheKeyText.tenantTag(tenant);
        cache = shared.cache;
        keys = shared.keys;
        tenants = shared.tenants;
        scheduler = shared.scheduler;
        clock = shared.clock;
        views = shared.views;
        puts = shared.puts;
        removals = shared.removals;
        byHand = shared.byHand;
    }

    public CacheAccess forCaller() {
        return tenants == Tenants.NONE ? this : forTenant(tenants.current());
    }

    /** This object if it has a tenant already, or if all tenants share the cache. */
    CacheAccess forTenant(@Nullable String name) {
        return name == null || tenant != null || tenants == Tenants.NONE ? this : new CacheAccess(this, name);
    }

    /** Does nothing if all tenants share the cache. */
    boolean clearTenant(String name) {
        return tenants == Tenants.NONE || evictTag(CacheKeyText.tenantTag(name));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CacheAccess access
                && cache.equals(access.cache)
                && Objects.equals(tenant, access.tenant);
    }

    @Override
    public int hashCode() {
        return cache.hashCode();
    }

    /**
     * Turns the application's keys into the toolkit's.
     *
     * @param converter is applied first
     * @param mapsTable whether the database's log invalidates the cache, which names a key by its columns alone
     */
    public static UnaryOperator<Object> keys(UnaryOperator<Object> converter, boolean mapsTable) {
        return key -> {
            Object converted = key instanceof CacheKeys.OneList ? key : converter.apply(key);
            return mapsTable ? CacheKeys.ofColumns(converted) : CacheKeys.of(converted);
        };
    }

    /** The toolkit's cache itself, which knows nothing of Spring. */
    public FrameworkCache<Object, Object> cache() {
        return cache;
    }

    public long putCount() {
        return puts.sum();
    }

    public long removalCount() {
        return removals.sum();
    }

    Object keyOf(Object applicationKey) {
        if (applicationKey instanceof CacheKeyText.Verbatim) {
            return applicationKey;
        }
        Object key = keys.apply(applicationKey);
        return tenant == null
                ? key
                : new CacheKeyText.Verbatim(tenantTag + CacheKeyText.of(key), CacheKeyText.Verbatim.sourceOf(key));
    }

    /** As {@link #keyOf}, for a key that came through Spring's interface. */
    Object keyOfSpring(Object applicationKey) {
        return keyOf(CacheKeys.fromSpring(applicationKey));
    }

    /** The other entries that a write of this key outdates. */
    private List<Object> aliasesOf(Object key) {
        List<Object> aliases = CacheKeys.aliases(key);
        return aliases.isEmpty()
                ? aliases
                : aliases.stream()
                        .map(this::keyOf)
                        .filter(alias -> !CacheKeyText.of(alias).equals(CacheKeyText.of(key)))
                        .distinct()
                        .toList();
    }

    View view(Type type) {
        View view = views.get(type);
        return view != null ? view : views.computeIfAbsent(type, unused -> View.of(cache, type));
    }

    View view(Type type, @Nullable MethodLifetime lifetime) {
        if (lifetime == null) {
            return view(type);
        }
        View own = views.get(lifetime);
        if (own == null) {
            View usual = view(type);
            own = new View(lifetime.applyTo(usual.cache(), clock), usual.rawType());
            views.put(lifetime, own);
        }
        return own;
    }

    View byHand() {
        return byHand;
    }

    /** Returns a hit or a {@link Miss}. */
    Lookup<Object> read(View view, Object key, Mode mode) {
        Transaction transaction = Transaction.current();
        if (transaction != null) {
            Lookup<Object> own = transaction.ownValue(cache, view, key);
            if (own != null) {
                return own;
            } else if (transaction.hasWritten(cache, key)) {
                return new Miss(this, view, key, null, null, transaction);
            }
        }
        Lookup<Object> found = view.cache().peekLocally(key);
        if (found != null) {
            return found;
        }
        Moment since = transaction != null ? transaction.begun() : PersistenceContexts.opened();
        boolean leases = mode == Mode.LOAD && (transaction == null || since != null);
        if (!leases) {
            found = view.cache().peek(key);
        } else if (transaction != null || (since != null && PersistenceContexts.holdConnection())) {
            found = view.cache().lookup(key, since, WAIT_WITH_CONNECTION);
        } else {
            found = view.cache().lookup(key, since);
        }
        return found.isHit() ? found : miss(view, key, leases ? found : null, since, transaction);
    }

    /** As {@link #read} with a lease, outside a transaction, but null in place of waiting for another's load. */
    @Nullable
    Lookup<Object> tryRead(View view, Object key) {
        Moment since = PersistenceContexts.opened();
        Lookup<Object> found = view.cache().tryLookup(key, since);
        return found == null || found.isHit() ? found : miss(view, key, found, since, null);
    }

    /** The values of the keys, of which the missing ones are loaded. An absent one is null or left out. */
    Map<Object, ? extends @Nullable Object> getAll(
            View view, Set<Object> keys, Function<Set<Object>, Map<Object, Object>> loader) {
        Transaction transaction = Transaction.current();
        if (transaction == null) {
            return view.cache().getAll(keys, loader, PersistenceContexts.opened());
        }
        Map<Object, @Nullable Object> values = new HashMap<>();
        List<Object> shared = new ArrayList<>();
        for (Object key : keys) {
            Lookup<Object> own = transaction.ownValue(cache, view, key);
            if (own != null) {
                values.put(key, own.value());
            } else if (!transaction.hasWritten(cache, key)) {
                shared.add(key);
            }
        }
        values.putAll(view.cache().peekAll(shared));
        for (List<Object> batch : Arguments.batches(
                keys.stream().filter(key -> !values.containsKey(key)).toList())) {
            List<Miss> misses = batch.stream()
                    .map(key -> miss(view, key, null, transaction.begun(), transaction))
                    .toList();
            Map<Object, Object> loaded = loader.apply(new LinkedHashSet<>(batch));
            values.putAll(loaded);
            for (int index = 0; index < batch.size(); index++) {
                misses.get(index).fill(loaded.get(batch.get(index)));
            }
        }
        return values;
    }

    /** A read without a lease, outside a transaction. */
    CompletableFuture<Lookup<Object>> peekAsync(View view, Object key) {
        return view.cache()
                .peekAllAsync(List.of(key))
                .thenApply(
                        found -> found.containsKey(key) ? new Hit(found.get(key)) : miss(view, key, null, null, null));
    }

    Miss miss(
            View view,
            Object key,
            @Nullable Lookup<Object> lease,
            @Nullable Moment since,
            @Nullable Transaction transaction) {
        return new Miss(
                this, view, key, lease, since == null && transaction == null ? Moment.now() : since, transaction);
    }

    void countPut() {
        puts.increment();
    }

    /** Here and below, false means that Redis has not confirmed it. What waits for a commit counts as confirmed. */
    boolean put(View view, Object key, @Nullable Object value, @Nullable Moment begun) {
        countPut();
        List<Object> aliases = aliasesOf(key);
        boolean confirmed = aliases.isEmpty() || invalidate(aliases);
        return store(view, key, value, begun) && confirmed;
    }

    /** Here and below, the forms that return a stage are for callers outside a transaction. */
    CompletionStage<Boolean> putAsync(View view, Object key, @Nullable Object value, Moment begun) {
        countPut();
        return cache.invalidateAllAsync(aliasesOf(key))
                .thenCombine(view.cache().putAsync(key, value, begun), Boolean::logicalAnd);
    }

    private boolean store(View view, Object key, @Nullable Object value, @Nullable Moment begun) {
        Transaction transaction = Transaction.current();
        if (transaction == null) {
            return begun == null ? view.cache().put(key, value) : view.cache().put(key, value, begun);
        }
        Supplier<@Nullable Object> snapshot = view.cache().snapshot(value);
        if (snapshot == null) {
            transaction.evict(cache, key);
        } else {
            transaction.put(cache, view, key, snapshot);
        }
        return true;
    }

    /**
     * Returns the hit that was there, or null if the value was stored. It cannot wait for a commit, as two transactions
     * would both be told that they had won; a rollback evicts the value instead.
     */
    @Nullable
    Lookup<Object> putIfAbsent(Object key, @Nullable Object value) {
        Transaction transaction = Transaction.current();
        if (transaction != null && transaction.hasWritten(cache, key)) {
            Lookup<Object> own = transaction.ownValue(cache, byHand, key);
            if (own == null) {
                put(byHand, key, value, null);
            }
            return own;
        }
        // An entry may end between the two steps. One that stays and cannot be read is replaced.
        for (int attempt = 0; attempt < 3; attempt++) {
            if (byHand.cache().putIfAbsent(key, value)) {
                countPut();
                if (transaction != null) {
                    transaction.evictUnlessCommitted(cache, key);
                }
                return null;
            }
            Lookup<Object> found = byHand.cache().peek(key);
            if (found.isHit()) {
                return found;
            }
        }
        put(byHand, key, value, null);
        return null;
    }

    boolean evict(List<Object> evicted) {
        removals.add(evicted.size());
        return invalidate(withAliases(evicted));
    }

    CompletionStage<Boolean> evictAsync(List<Object> evicted) {
        removals.add(evicted.size());
        return evictAtOnceAsync(evicted);
    }

    CompletionStage<Boolean> evictAtOnceAsync(List<Object> evicted) {
        return cache.invalidateAllAsync(withAliases(evicted));
    }

    /** It does not wait for a commit. */
    void evictAtOnce(Object key) {
        cache.invalidateAll(withAliases(List.of(key)));
    }

    private List<Object> withAliases(List<Object> evicted) {
        List<Object> all = new ArrayList<>(evicted);
        evicted.forEach(key -> all.addAll(aliasesOf(key)));
        return all;
    }

    private boolean invalidate(List<Object> evicted) {
        Transaction transaction = Transaction.current();
        if (transaction == null) {
            return cache.invalidateAll(evicted);
        }
        evicted.forEach(key -> transaction.evict(cache, key));
        return true;
    }

    boolean evictTag(String tag) {
        Transaction transaction = Transaction.current();
        if (transaction == null) {
            return cache.invalidateTag(tag);
        }
        transaction.evictTag(cache, requireNonNull(tag, "tag"));
        return true;
    }

    boolean clear() {
        Transaction transaction = Transaction.current();
        if (transaction == null) {
            return clearAtOnce();
        } else if (tenant != null) {
            return clearTenant(tenant);
        }
        transaction.clear(cache);
        return true;
    }

    boolean clearAtOnce() {
        return tenant == null ? cache.clear() : cache.invalidateTag(tenantTag);
    }

    CompletionStage<Boolean> clearAsync() {
        return tenant == null ? cache.clearAsync() : cache.invalidateTagAsync(tenantTag);
    }
}
