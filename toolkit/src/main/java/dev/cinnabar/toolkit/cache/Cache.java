package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.internal.base.Arguments;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cache with one level in this process and one in Redis. Write to the database first, then call {@link #invalidate} or
 * {@link #put}. Once that has returned true, no read that starts later gets the old value from Redis or from this
 * instance, and the other instances follow as soon as its notice reaches them.
 *
 * <p>Keys are text, numbers, UUIDs, enums, java.time values, bytes, or records, beans and collections of those. They are
 * compared by their text, so {@code 42}, {@code 42L} and {@code "42"} are one key. A null value means that the database
 * has no such row. Each caller gets its own copy of a mutable value. A value that cannot be stored is returned, logged once
 * and counted.
 *
 * <p>No method fails because Redis does. Reads go to the loader, and invalidations are retried.
 *
 * <p>The methods that return a {@link CompletionStage} block no thread. Their loaders and stages run on the client's few
 * callback threads, and must not block either. Cancelling a read frees its lease; a write is carried out all the same.
 *
 * <p>How the guarantee holds in rarer races:
 *
 * <ul>
 *   <li>A notice overtakes a reply from Redis: The reply is returned but not kept.
 *   <li>A put's notice is late: Its value replaces only the version that the put replaced in Redis. Any other is
 *       dropped.
 *   <li>Two puts overlap: The key is invalidated instead.
 *   <li>Redis is flushed, or its clock jumps: Each instance with local entries checks for that ten times a second, and
 *       drops them.
 * </ul>
 *
 * <p>Redis remembers the last 1,024 to 2,048 written keys in each of a cache's 64 buckets. A put whose {@code since}
 * is older than those only invalidates. After a flush, each instance decides by the notices that it has received.
 *
 * <p>A reader that has waited for three loads of its key without getting a value runs its own. While Redis is down,
 * readers of a key on one instance share a load that began after they did. While a slot migrates, misses and writes of
 * its bucket wait for the move, within the client's timeout. After 2,048 other tags were invalidated, a tagged entry
 * that nobody read meanwhile is a miss. A stored value that cannot be decoded is a miss, and is counted and replaced.
 */
public interface Cache<K, V> extends AutoCloseable {
    String name();

    /**
     * Returns the cached value, or loads it once across all instances. What the loader throws is thrown here, also to the
     * callers in this process that waited for it.
     *
     * @throws CacheOverloadedException if {@link CacheBuilder#maxConcurrentLoads(int, java.time.Duration)} refuses the load
     */
    @Nullable
    V get(K key, Function<? super K, ? extends @Nullable V> loader);

    /**
     * As {@link #get(Object, Function)}, for a loader that sees the database as it was at {@code since}, such as one in a
     * REPEATABLE READ transaction. If the key was written after that, the loaded value is returned but not cached.
     */
    @Nullable
    V get(K key, Function<? super K, ? extends @Nullable V> loader, @Nullable Moment since);

    /** Returns the cached value, or null if there is none or absence is cached. It never waits for a load. */
    @Nullable
    V getIfPresent(K key);

    /**
     * Returns the values that exist, in the order of the keys. The loader gets up to 1,000 missing keys at a time, and a
     * key that it leaves out is absent.
     */
    Map<K, V> getAll(Iterable<? extends K> keys, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader);

    /** Loads those of the keys that are not cached, one batch after another, without keeping them all in memory. */
    default void warmUp(
            Iterable<? extends K> keys, int batchSize, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader) {
        Arguments.between("batchSize", batchSize, 1, Arguments.MAX_BATCH);
        List<K> batch = new ArrayList<>();
        for (Iterator<? extends K> rest = keys.iterator(); rest.hasNext(); ) {
            batch.add(rest.next());
            if (batch.size() == batchSize || !rest.hasNext()) {
                getAll(batch, loader);
                batch.clear();
            }
        }
    }

    /**
     * The first half of {@link #get}, for callers that cannot pass a loader. It waits for another's load as {@code get}
     * does. After a miss, load the value and {@linkplain Lookup#fill fill} it, or close the lookup.
     *
     * @param since as in {@link #get(Object, Function, Moment)}, or null if the load will see the latest commit
     */
    Lookup<V> lookup(K key, @Nullable Moment since);

    /** As {@link #lookup}, but it never waits for a load and takes no lease: filling a miss does nothing. */
    Lookup<V> peek(K key);

    /**
     * Caches a value that was loaded without a lease, from the database as it was at {@code since} or later. It never
     * waits, and does nothing if the key is cached, is being loaded, or was written after that moment.
     *
     * @return whether the value was cached
     */
    boolean offer(K key, @Nullable V value, Moment since);

    /**
     * Caches a value that was just committed. If another thread or instance wrote the key within the last
     * {@linkplain CacheBuilder#putWindow window}, their order is unknown and the key is invalidated instead.
     *
     * @return as {@link #invalidate}
     */
    boolean put(K key, @Nullable V value);

    /**
     * Caches a value whose transaction began at {@code since} and has committed. If the key was written after that
     * moment, it is invalidated instead. This form is right however long the caller was delayed.
     *
     * @return as {@link #invalidate}
     */
    boolean put(K key, @Nullable V value, Moment since);

    /**
     * Removes the key from every level, and voids the loads of it that are running.
     *
     * @return true if Redis confirmed it; false if it is being retried, and holds only on this instance until then
     */
    boolean invalidate(K key);

    boolean invalidateAll(Iterable<? extends K> keys);

    /** Invalidates the entries that have this {@linkplain CacheBuilder#tags tag}. */
    boolean invalidateTag(String tag);

    /** Invalidates everything, in constant time, and suspends the Bloom filter until it is rebuilt. */
    boolean clear();

    /** As {@link #get(Object, Function)}. The value is null if it is absent. */
    CompletionStage<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader);

    /** As {@link #getIfPresent}. */
    CompletionStage<@Nullable V> getIfPresentAsync(K key);

    /** As {@link #getAll}. */
    CompletionStage<Map<K, V>> getAllAsync(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader);

    /** As {@link #put(Object, Object, Moment)}. */
    CompletionStage<Boolean> putAsync(K key, @Nullable V value, Moment since);

    /** As {@link #invalidate}. */
    default CompletionStage<Boolean> invalidateAsync(K key) {
        return invalidateAllAsync(List.of(key));
    }

    /** As {@link #invalidateAll}. */
    CompletionStage<Boolean> invalidateAllAsync(Iterable<? extends K> keys);

    /** As {@link #invalidateTag}. */
    CompletionStage<Boolean> invalidateTagAsync(String tag);

    /** As {@link #clear}. */
    CompletionStage<Boolean> clearAsync();

    /** A view of the same entries whose values are read and written as {@code type}. Views are made once, and are cheap. */
    <T> Cache<K, T> withValueType(Type type);

    /** This instance's counts since the cache was built. */
    CacheStats stats();

    /** Tries once more what is being retried, and ends this cache and its views. Closing the client does this too. */
    @Override
    void close();
}
