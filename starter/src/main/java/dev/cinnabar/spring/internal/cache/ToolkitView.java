package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.cinnabar.spring.internal.transaction.PersistenceContexts;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.spring.internal.transaction.View;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.CacheStats;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A Spring cache through the toolkit's interface. It has the annotations' keys, and follows transactions as they do. */
@SuppressWarnings("unchecked") // The view is of type V.
final class ToolkitView<K, V> implements Cache<K, V> {
    private final Supplier<CacheAccess> source;
    private final String name;
    private final Type type;

    ToolkitView(Supplier<CacheAccess> source, String name, Type type) {
        this.source = source;
        this.name = name;
        this.type = type;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        return get(key, loader, null);
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader, @Nullable Moment since) {
        CacheAccess access = source.get();
        // A tenant's loader stays on its thread, also for a refresh.
        if (Transaction.current() == null && access.tenant == null) {
            return (V) access.view(type)
                    .cache()
                    .get(access.keyOf(key), unused -> loader.apply(key), PersistenceContexts.earliest(since));
        }
        try (Lookup<V> found = lookup(key, since)) {
            if (found.isHit()) {
                return found.value();
            }
            V value;
            try {
                value = loader.apply(key);
            } catch (RuntimeException e) {
                if (found.hasStaleValue()) {
                    return found.value();
                }
                throw e;
            }
            found.fill(value);
            return value;
        }
    }

    @Override
    public @Nullable V getIfPresent(K key) {
        return peek(key).value();
    }

    @Override
    public Lookup<V> lookup(K key, @Nullable Moment since) {
        CacheAccess access = source.get();
        View view = access.view(type);
        return (Lookup<V>)
                (Transaction.current() == null
                        ? view.cache().lookup(access.keyOf(key), PersistenceContexts.earliest(since))
                        : access.read(view, access.keyOf(key), CacheAccess.Mode.LOAD));
    }

    @Override
    public Lookup<V> peek(K key) {
        CacheAccess access = source.get();
        View view = access.view(type);
        Object plainKey = access.keyOf(key);
        Lookup<Object> found = access.read(view, plainKey, CacheAccess.Mode.PEEK);
        return (Lookup<V>) (found.isHit() ? found : new Miss(access, view, plainKey, null, null, null));
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader) {
        CacheAccess access = source.get();
        Keys batch = new Keys(access, keys);
        Function<Set<Object>, Map<Object, Object>> plainLoader =
                missing -> batch.byPlainKey(missing, loader.apply(batch.originalsOf(missing)));
        return batch.byOriginal(access.getAll(access.view(type), batch.originals.keySet(), plainLoader));
    }

    /** A batch's keys, as the application gave them and as the toolkit takes them. */
    private final class Keys {
        final Map<K, Object> plain = new LinkedHashMap<>();
        final Map<Object, K> originals = new LinkedHashMap<>();

        Keys(CacheAccess access, Iterable<? extends K> keys) {
            for (K key : keys) {
                originals.putIfAbsent(plain.computeIfAbsent(key, access::keyOf), key);
            }
        }

        Set<K> originalsOf(Set<Object> missing) {
            Set<K> wanted = new LinkedHashSet<>();
            missing.forEach(key -> wanted.add(originals.get(key)));
            return wanted;
        }

        Map<Object, Object> byPlainKey(Set<Object> missing, Map<K, ? extends V> loaded) {
            requireNonNull(loaded, "The loader returned null instead of a map");
            Map<Object, Object> values = new HashMap<>();
            missing.forEach(key -> values.put(key, loaded.get(originals.get(key))));
            return values;
        }

        Map<K, V> byOriginal(Map<Object, ? extends @Nullable Object> found) {
            Map<K, V> values = new LinkedHashMap<>();
            plain.forEach((key, plainKey) -> {
                V value = (V) found.get(plainKey);
                if (value != null) {
                    values.put(key, value);
                }
            });
            return values;
        }
    }

    @Override
    public boolean offer(K key, @Nullable V value, Moment since) {
        CacheAccess access = source.get();
        return access.miss(
                        access.view(type),
                        access.keyOf(key),
                        null,
                        requireNonNull(since, "since"),
                        Transaction.current())
                .fill(value);
    }

    @Override
    public boolean put(K key, @Nullable V value) {
        CacheAccess access = source.get();
        return access.put(access.view(type), access.keyOf(key), value, null);
    }

    @Override
    public boolean put(K key, @Nullable V value, Moment since) {
        CacheAccess access = source.get();
        return access.put(access.view(type), access.keyOf(key), value, requireNonNull(since, "since"));
    }

    @Override
    public boolean invalidate(K key) {
        return invalidateAll(List.of(key));
    }

    @Override
    public boolean invalidateAll(Iterable<? extends K> keys) {
        CacheAccess access = source.get();
        List<Object> plainKeys = new ArrayList<>();
        keys.forEach(key -> plainKeys.add(access.keyOf(key)));
        return access.evict(plainKeys);
    }

    @Override
    public boolean invalidateTag(String tag) {
        return source.get().evictTag(tag);
    }

    @Override
    public boolean clear() {
        return source.get().clear();
    }

    /** A transaction cannot wait for a load that ends on another thread, so it goes without the cache. */
    @Override
    public CompletionStage<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        if (Transaction.current() != null) {
            return (CompletionStage<V>) loader.apply(key);
        }
        CacheAccess access = source.get();
        return (CompletionStage<V>) access.view(type).cache().getAsync(access.keyOf(key), unused -> loader.apply(key));
    }

    @Override
    public CompletionStage<@Nullable V> getIfPresentAsync(K key) {
        if (Transaction.current() != null) {
            return completedFuture(getIfPresent(key));
        }
        CacheAccess access = source.get();
        return (CompletionStage<V>) access.view(type).cache().getIfPresentAsync(access.keyOf(key));
    }

    @Override
    public CompletionStage<Map<K, V>> getAllAsync(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
        CacheAccess access = source.get();
        Keys batch = new Keys(access, keys);
        Function<Set<Object>, CompletionStage<Map<Object, Object>>> plainLoader = missing ->
                loader.apply(batch.originalsOf(missing)).thenApply(loaded -> batch.byPlainKey(missing, loaded));
        CompletableFuture<Map<Object, Object>> found = (Transaction.current() != null
                        ? plainLoader.apply(batch.originals.keySet())
                        : access.view(type).cache().getAllAsync(batch.originals.keySet(), plainLoader))
                .toCompletableFuture();
        CompletableFuture<Map<K, V>> result = found.thenApply(batch::byOriginal);
        var unused = result.whenComplete((values, failure) -> found.cancel(false));
        return result;
    }

    @Override
    public CompletionStage<Boolean> putAsync(K key, @Nullable V value, Moment since) {
        CacheAccess access = source.get();
        return Transaction.current() != null
                ? completedFuture(put(key, value, since))
                : access.putAsync(access.view(type), access.keyOf(key), value, since);
    }

    @Override
    public CompletionStage<Boolean> invalidateAllAsync(Iterable<? extends K> keys) {
        CacheAccess access = source.get();
        return Transaction.current() != null
                ? completedFuture(invalidateAll(keys))
                : access.evictAsync(List.copyOf(new Keys(access, keys).originals.keySet()));
    }

    @Override
    public CompletionStage<Boolean> invalidateTagAsync(String tag) {
        return Transaction.current() != null
                ? completedFuture(invalidateTag(tag))
                : source.get().cache.invalidateTagAsync(tag);
    }

    @Override
    public CompletionStage<Boolean> clearAsync() {
        return Transaction.current() != null
                ? completedFuture(clear())
                : source.get().clearAsync();
    }

    @Override
    public <T> Cache<K, T> withValueType(Type valueType) {
        return new ToolkitView<>(source, name, valueType);
    }

    @Override
    public CacheStats stats() {
        return source.get().cache.stats();
    }

    @Override
    public void close() {
        source.get().cache.close();
    }
}
