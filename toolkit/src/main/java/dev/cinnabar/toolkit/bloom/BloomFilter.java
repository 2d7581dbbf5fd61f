package dev.cinnabar.toolkit.bloom;

import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A set of ids, shared through Redis, that can only say "certainly not" or "perhaps". Ids are of the types that a cache
 * takes as keys, and {@code 42}, {@code 42L} and {@code "42"} are the same id.
 *
 * <p>It never rejects an id that was added. Whenever it may have lost one, and before its first {@link #rebuild}, it is
 * not ready and answers "perhaps" to everything.
 *
 * <p>{@code addAll} and {@code mightContainAll} take 128 ids per round trip. A rebuild holds the filter's size once in
 * the process, and up to three times in Redis. If its process dies, another may begin after 30 seconds. Instances with
 * different settings can share a filter. The gauge {@code cinnabar.bloom.ready}, tagged {@code filter}, is 1 while it
 * is ready.
 */
public interface BloomFilter extends AutoCloseable {
    /** False if the id was certainly never added. True also while the filter is not ready or Redis is unavailable. */
    boolean mightContain(Object id);

    /** The ids, in their order, for which {@link #mightContain} is true. */
    <T> List<T> mightContainAll(Collection<T> ids);

    /**
     * Adds an id. Call it after the id's row is committed, so that a rebuild cannot miss both.
     *
     * @throws dev.cinnabar.toolkit.UnavailableException if it may not have been added; adding it again is harmless
     */
    void add(Object id);

    void addAll(Collection<?> ids);

    /**
     * Replaces the content with the given ids and those that are added meanwhile. The old content serves until then.
     *
     * @param ids is called once adds are being tracked, so it must begin its query then; the stream is closed
     * @return false if another rebuild is running, or if a failover or {@link #suspend} overtook this one
     */
    boolean rebuild(Supplier<? extends Stream<?>> ids);

    /** Lets everything through until the next rebuild. Call it when ids may exist that were not added. */
    void suspend();

    /** Whether the filter rejects anything. It asks Redis. */
    boolean isReady();

    /** Stops this object's background work. The filter stays in Redis. */
    @Override
    void close();
}
