package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.CacheKeyText.Verbatim;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link Cache}. Give a cache the same ones on every instance.
 *
 * <p>Two keys name the same entry by these rules. Each gives a kind of key, and then what it equals:
 *
 * <ul>
 *   <li>Text, a number, a UUID, an enum, a {@code java.time} value, bytes: Any of those with the same text: {@code 42},
 *       {@code 42L} and {@code "42"} are one key.
 *   <li>A list or an array: Any of those with the same parts. Several arguments of a {@code @Cacheable} method are such
 *       a list to the toolkit, but not to another method.
 *   <li>A set or a map: One with the same members. Under Spring, the order of a linked or sorted one counts, as does a
 *       {@code BigDecimal}'s scale.
 *   <li>A record, under Spring's annotations or if it implements an interface of yours: A record of the same class and
 *       components.
 *   <li>Any other record, also in a Spring cache with a binlog mapping: The list of its components, or its only
 *       component.
 *   <li>A bean: One of its class with the same fields. If it has {@code equals}, only the fields that {@code equals} or
 *       {@code toString} use count.
 *   <li>Anything else that has {@code toString}: One of its class with the same text.
 * </ul>
 *
 * <p>Under Spring, a write also evicts the keys that {@code RedisCacheManager} would treat as the same.
 * {@code List.of(1, 2)} and {@code "1,2"} evict each other. An object evicts its {@code toString} text, but that text
 * does not evict the object, and {@code 7} does not evict {@code List.of(7)}.
 *
 * <p>A key with neither readable fields nor {@code toString}, such as a lambda, gets an
 * {@code IllegalArgumentException}.
 */
public final class CacheBuilder<K, V> {
    private final Redis redis;
    private final String name;
    private final Function<Codecs, Codec<V>> codecFrom;
    private @Nullable Codecs codecs;
    private String namePrefix = "";
    private boolean sharesMutableValues;
    private @Nullable Duration lifetime;
    private @Nullable BiFunction<Object, Object, @Nullable Duration> lifetimeOfValue;
    private @Nullable BiFunction<Object, Object, @Nullable Duration> idleTime;
    private Duration longestAbsence = Duration.ofSeconds(30);
    private @Nullable Duration absenceLifetime;
    private @Nullable Duration refreshAfter;
    private double jitter = 0.1;
    private Duration staleIfError = Duration.ZERO;
    private long localEntries = 10_000;
    private long localBytes = 32 << 20;
    private Duration localLifetime = Duration.ofMinutes(1);
    private Duration loadLease = Duration.ofSeconds(5);
    private int maxConcurrentLoads = 64;
    private @Nullable Duration maxLoadWait;
    private Duration putWindow = Duration.ofSeconds(1);
    private Duration invalidateAgainAfter = Duration.ZERO;
    private @Nullable BloomFilter filter;
    private @Nullable BiFunction<Object, Object, Collection<String>> tagger;
    private @Nullable Function<Object, @Nullable Object> fallback;

    /** One client's caches share their codecs, which learn each class once. */
    private record DefaultCodecs(Codecs codecs) {}

    /** For the toolkit itself: applications call {@code Cinnabar.cache}. */
    public CacheBuilder(Redis client, String name, Codec<V> codec) {
        this(client, name, (Function<Codecs, Codec<V>>) unused -> codec);
        requireNonNull(codec, "codec");
    }

    /** For the toolkit itself: applications call {@code Cinnabar.cache}. */
    @SuppressWarnings("unchecked") // The caller says that V is that type.
    public CacheBuilder(Redis client, String name, Type valueType) {
        this(client, name, (Function<Codecs, Codec<V>>) codecs -> (Codec<V>) codecs.forType(valueType));
        requireNonNull(valueType, "valueType");
    }

    private CacheBuilder(Redis client, String name, Function<Codecs, Codec<V>> codecFrom) {
        redis = client;
        this.name = requireNonNull(name, "name");
        this.codecFrom = codecFrom;
    }

    /**
     * How values are stored, for a cache that was given a type and for its {@linkplain Cache#withValueType views}. The
     * default is {@link Codecs#exact(String...)}, with no further packages.
     */
    public CacheBuilder<K, V> codecs(Codecs valueCodecs) {
        codecs = requireNonNull(valueCodecs, "valueCodecs");
        return this;
    }

    /** Gives callers in this process one object in place of a copy each. They must then never change it. */
    public CacheBuilder<K, V> shareMutableValues(boolean share) {
        sharesMutableValues = share;
        return this;
    }

    /** Goes before the cache's name in Redis. Caches of one name with different prefixes have nothing in common. */
    public CacheBuilder<K, V> namePrefix(String prefix) {
        namePrefix = requireNonNull(prefix, "prefix");
        return this;
    }

    /** The longest that a value is served. The default is 10 minutes. */
    public CacheBuilder<K, V> expireAfterWrite(Duration duration) {
        lifetime = positive("expireAfterWrite", duration);
        return this;
    }

    /**
     * A lifetime for each value, such as the time until a token expires. It has no jitter. Null stands for the cache's
     * lifetime, and a value with zero or less is not cached.
     */
    public CacheBuilder<K, V> expireAfterWrite(BiFunction<? super K, ? super V, @Nullable Duration> lifetimes) {
        lifetimeOfValue = untyped(requireNonNull(lifetimes, "lifetimes"));
        return this;
    }

    /**
     * Ends a value that no instance has read for this long, or up to a tenth less. One that keeps being read stays,
     * unless {@link #expireAfterWrite(Duration)} is set too.
     */
    public CacheBuilder<K, V> expireAfterAccess(Duration duration) {
        Duration time = positive("expireAfterAccess", duration);
        longestAbsence = Collections.min(List.of(time, Duration.ofSeconds(30)));
        return expireAfterAccess((key, value) -> time);
    }

    /** As {@link #expireAfterAccess(Duration)}, with a time for each value, or null for none. */
    public CacheBuilder<K, V> expireAfterAccess(BiFunction<? super K, ? super V, @Nullable Duration> times) {
        idleTime = untyped(requireNonNull(times, "times"));
        return this;
    }

    /** Values stay until they are invalidated or Redis evicts them. Their keys get a TTL of ten years, so that it can. */
    public CacheBuilder<K, V> neverExpire() {
        return expireAfterWrite(FrameworkCache.FOREVER);
    }

    @SuppressWarnings("unchecked") // The cache passes only its own keys and values.
    private BiFunction<Object, Object, @Nullable Duration> untyped(
            BiFunction<? super K, ? super V, @Nullable Duration> times) {
        return (key, value) -> times.apply((K) Verbatim.sourceOf(key), (V) value);
    }

    /** The longest that absence is served; zero turns it off. The default is 30 seconds, or the values' time if shorter. */
    public CacheBuilder<K, V> expireAbsenceAfter(Duration duration) {
        absenceLifetime = zeroOrPositive("expireAbsenceAfter", duration);
        return this;
    }

    /** Logical expiry: an older value is still served, while one reader's loader refreshes it in the background. */
    public CacheBuilder<K, V> refreshAfterWrite(Duration duration) {
        refreshAfter = positive("refreshAfterWrite", duration);
        return this;
    }

    /** Shortens each entry's times by a random share up to this, so that they do not end together. The default is 0.1. */
    public CacheBuilder<K, V> jitter(double share) {
        if (!(share >= 0 && share < 1)) {
            throw new IllegalArgumentException("jitter must be from 0 to below 1, but is " + share);
        }
        jitter = share;
        return this;
    }

    /** Keeps an expired value this much longer, to serve it if loading fails. An invalidated value is never served. */
    public CacheBuilder<K, V> staleIfError(Duration duration) {
        staleIfError = zeroOrPositive("staleIfError", duration);
        return this;
    }

    /** The most entries in the local level; zero turns it off. The default is 10,000. */
    public CacheBuilder<K, V> localMaximumSize(long entries) {
        localEntries = Arguments.between("localMaximumSize", entries, 0, Long.MAX_VALUE);
        return this;
    }

    /** The most bytes in the local level, counting values as encoded. The default is 32 MB. */
    public CacheBuilder<K, V> localMaximumBytes(long bytes) {
        localBytes = Arguments.between("localMaximumBytes", bytes, 1, Long.MAX_VALUE);
        return this;
    }

    /** The longest that the local level serves an entry without asking Redis. The default is a minute. */
    public CacheBuilder<K, V> localExpireAfterWrite(Duration duration) {
        localLifetime = positive("localExpireAfterWrite", duration);
        return this;
    }

    /** How long others wait for a load before one takes over. A slower load is still cached. The default is 5 seconds. */
    public CacheBuilder<K, V> loadLease(Duration duration) {
        loadLease = positive("loadLease", duration);
        return this;
    }

    /**
     * How many loads this instance runs at once; the default is 64. Further loads wait and never fail: the bound doubles
     * for each half second that one has waited. A load inside another on the same thread does not count.
     */
    public CacheBuilder<K, V> maxConcurrentLoads(int loads) {
        maxConcurrentLoads = Arguments.positive("maxConcurrentLoads", loads);
        maxLoadWait = null;
        return this;
    }

    /** A fixed bound on loads. One that has waited for {@code maxWait} fails with {@link CacheOverloadedException}. */
    public CacheBuilder<K, V> maxConcurrentLoads(int loads, Duration maxWait) {
        maxConcurrentLoads = Arguments.positive("maxConcurrentLoads", loads);
        maxLoadWait = zeroOrPositive("maxWait", maxWait);
        return this;
    }

    /** The longest expected from a commit to its {@link Cache#put(Object, Object)}. The default is a second. */
    public CacheBuilder<K, V> putWindow(Duration duration) {
        putWindow = zeroOrPositive("putWindow", duration);
        return this;
    }

    /** Repeats each invalidation and put as an invalidation, for loaders that read a replica. Make it exceed the lag. */
    public CacheBuilder<K, V> invalidateAgainAfter(Duration delay) {
        invalidateAgainAfter = zeroOrPositive("invalidateAgainAfter", delay);
        return this;
    }

    /** Keys that the filter rejects are absent without a load. Puts and invalidations add their keys to it. */
    public CacheBuilder<K, V> bloomFilter(BloomFilter keys) {
        filter = requireNonNull(keys, "keys");
        return this;
    }

    /** The tags of each value, for {@link Cache#invalidateTag}. Cached absence has none. */
    @SuppressWarnings("unchecked") // The cache passes only its own keys and values.
    public CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<String>> tags) {
        requireNonNull(tags, "tags");
        tagger = (key, value) -> tags.apply((K) Verbatim.sourceOf(key), (V) value);
        return this;
    }

    /** Answers reads in place of the loader while Redis is unavailable. Its values are not cached. */
    @SuppressWarnings("unchecked") // The cache passes only its own keys.
    public CacheBuilder<K, V> fallback(Function<? super K, ? extends @Nullable V> whileRedisIsDown) {
        requireNonNull(whileRedisIsDown, "whileRedisIsDown");
        fallback = key -> whileRedisIsDown.apply((K) Verbatim.sourceOf(key));
        return this;
    }

    /**
     * Builds the cache, also while Redis is down. Keep it: a client has one open cache of each name.
     *
     * @throws IllegalStateException if settings conflict, or the name is in use
     */
    public Cache<K, V> build() {
        Duration longest =
                requireNonNullElse(lifetime, idleTime != null ? FrameworkCache.FOREVER : Duration.ofMinutes(10));
        if (refreshAfter != null && refreshAfter.compareTo(longest) >= 0) {
            throw new IllegalStateException(
                    "refreshAfterWrite (" + refreshAfter + ") must be shorter than expireAfterWrite (" + longest + ")");
        }
        Duration absence =
                absenceLifetime != null ? absenceLifetime : Collections.min(List.of(longest, longestAbsence));
        Codecs valueCodecs = codecs != null
                ? codecs
                : redis.shared(DefaultCodecs.class, () -> new DefaultCodecs(Codecs.exact())).codecs;
        Codec<V> codec = codecFrom.apply(valueCodecs);
        CacheSettings settings = new CacheSettings(
                name,
                namePrefix + name,
                valueCodecs,
                sharesMutableValues,
                new Expiry(longest, absence, refreshAfter, jitter, staleIfError, lifetimeOfValue, idleTime),
                localEntries,
                localBytes,
                localLifetime,
                loadLease,
                maxConcurrentLoads,
                maxLoadWait,
                putWindow,
                invalidateAgainAfter,
                filter,
                tagger,
                fallback);
        CacheCore core = CacheCore.open(redis, settings);
        TypedCache<K, V> cache = new TypedCache<>(core, codec);
        core.addToInventory(cache);
        return cache;
    }

    private static Duration positive(String setting, Duration duration) {
        return Arguments.between(setting, duration, Duration.ofMillis(1), FrameworkCache.FOREVER);
    }

    private static Duration zeroOrPositive(String setting, Duration duration) {
        return duration.isZero() ? duration : positive(setting, duration);
    }
}
