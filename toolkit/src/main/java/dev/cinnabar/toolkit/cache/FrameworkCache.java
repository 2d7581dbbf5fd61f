package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the Spring starter needs of a cache beyond its public methods. Every cache that the builder makes is one.
 * It is not for applications, and may change in any release.
 */
public interface FrameworkCache<K, V> extends Cache<K, V> {
    /** The lifetime that stands for "never". */
    Duration FOREVER = Duration.ofDays(3650);

    /** An open cache, the time that its loads have taken, and the texts of up to so many keys that it uses most. */
    record OpenCache(Cache<Object, ?> cache, Metrics.Timer loads, IntFunction<List<String>> hottestKeys) {}

    /** Every miss that a lookup gives. */
    interface Lease<V> extends Lookup<V> {
        CompletableFuture<Boolean> fillAsync(@Nullable V value);

        /** As {@link #close}, for a caller that has lost interest: one of those who wait takes the load over. */
        void cancel();
    }

    /** This view, with another lifetime for what it stores. */
    FrameworkCache<K, V> withLifetime(Duration lifetime);

    /** This view, with a lifetime for each value that it stores, or null for the cache's. */
    FrameworkCache<K, V> withLifetime(Function<Object, @Nullable Duration> ofValue);

    /** Cancelling it ends the wait for another's load, and frees a lease that comes afterwards. */
    CompletableFuture<Lookup<V>> lookupAsync(K key, @Nullable Moment since);

    CompletableFuture<Map<K, @Nullable V>> peekAllAsync(Iterable<? extends K> keys);

    CompletableFuture<Boolean> offerAsync(K key, @Nullable V value, Moment since);

    @Override
    <T> FrameworkCache<K, T> withValueType(Type type);

    /** A hit in the local level, or null. */
    @Nullable
    Lookup<V> peekLocally(K key);

    /** The cached entries of these keys, in one round trip. Cached absence is a null value. */
    Map<K, @Nullable V> peekAll(Iterable<? extends K> keys);

    /** As {@link #lookup(Object, Moment)}, but after {@code maxWait} for another's load the caller loads for itself. */
    Lookup<V> lookup(K key, @Nullable Moment since, Duration maxWait);

    /** As {@link #lookup(Object, Moment)}, but null where that would wait for another's load. The load may go on elsewhere. */
    @Nullable
    Lookup<V> tryLookup(K key, @Nullable Moment since);

    /**
     * As {@link #getAll(Iterable, Function)}, for a loader that sees the database as it was at {@code since}. It runs only on
     * this thread, also for a refresh.
     */
    Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<K, ? extends V>> loader,
            @Nullable Moment since);

    /** Stores the value unless the key has one, in one step. Returns false only if it has one. */
    boolean putIfAbsent(K key, @Nullable V value);

    /** A source of copies of the value as it is now, or null if it cannot be stored, which is logged and counted. */
    @Nullable
    Supplier<@Nullable V> snapshot(@Nullable V value);

    /** Whether this instance is listening for writes, and has heard of none to this key after the moment. */
    boolean heardNoWriteSince(K key, Moment since);

    /** Asks Redis now whether it was flushed or its clock has jumped, and if so empties the client's local levels. */
    void checkServer();

    /** Empties this instance's local level, and tells nobody. */
    void dropLocalLevel();
}
