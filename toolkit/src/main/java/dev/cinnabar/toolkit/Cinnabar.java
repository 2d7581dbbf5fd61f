package dev.cinnabar.toolkit;

import dev.cinnabar.toolkit.bloom.BloomFilterBuilder;
import dev.cinnabar.toolkit.board.Leaderboard;
import dev.cinnabar.toolkit.cache.CacheBuilder;
import dev.cinnabar.toolkit.cart.Carts;
import dev.cinnabar.toolkit.counter.CheckIns;
import dev.cinnabar.toolkit.counter.CountSink;
import dev.cinnabar.toolkit.counter.Counters;
import dev.cinnabar.toolkit.counter.IdGenerator;
import dev.cinnabar.toolkit.counter.UniqueVisitors;
import dev.cinnabar.toolkit.counter.WriteBehindCounters;
import dev.cinnabar.toolkit.idempotent.Idempotency;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.job.Jobs;
import dev.cinnabar.toolkit.job.LeaderElection;
import dev.cinnabar.toolkit.limit.RateLimiters;
import dev.cinnabar.toolkit.lock.LockProvider;
import dev.cinnabar.toolkit.lock.Locks;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.session.Sessions;
import dev.cinnabar.toolkit.social.AccessList;
import dev.cinnabar.toolkit.social.Feeds;
import dev.cinnabar.toolkit.social.Follows;
import dev.cinnabar.toolkit.social.Likes;
import dev.cinnabar.toolkit.social.Tags;
import dev.cinnabar.toolkit.topic.Topic;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The toolkit's entry point. It is thread-safe: make one for the application and close it at the end.
 *
 * <p>Every recipe but caches, Bloom filters, topics and ids refuses a server with an {@code allkeys-*} eviction policy.
 *
 * <p>Every call to Redis has a deadline and is executed at most once. A call without a result throws {@link NotSentException} or {@link OutcomeUnknownException}.
 *
 * <p>A command is sent again only after {@code MOVED}, {@code ASK}, {@code TRYAGAIN}, {@code NOSCRIPT} or
 * {@code READONLY}, and only while its caller waits. A read on a replica may be repeated on the primary. While Redis is
 * loading or busy, or the Cluster is down, calls are refused as not sent. Flushed scripts are loaded again, and a
 * subscription that is cut or silent is renewed.
 */
public final class Cinnabar implements LockProvider, AutoCloseable {
    private final Redis redis;

    /** The client of the caches' own servers, if they have any. */
    private final @Nullable Cinnabar forCaches;

    Cinnabar(Redis redis, @Nullable Redis cacheServers) {
        this.redis = redis;
        forCaches = cacheServers == null ? null : new Cinnabar(cacheServers, null);
        // The two clients share their meters, and this later source replaces the other's.
        redis.metrics().gauge("up", () -> health().status() == Health.Status.UP ? 1 : 0);
    }

    /** Connects with default settings; see {@link #builder(String...)}. */
    public static Cinnabar connect(String... uris) {
        return builder(uris).connect();
    }

    /** Connects to the servers of a Lettuce client; see {@link #builder(AbstractRedisClient, RedisURI...)}. */
    public static Cinnabar connect(AbstractRedisClient client) {
        return builder(client).connect();
    }

    /**
     * Starts from {@code redis://user:password@host:port/database}, {@code rediss://} for TLS, or {@code redis-sentinel://host:port,host:port#primaryName}. A Cluster is detected from any of its nodes; give several so that one may be down.
     */
    public static CinnabarBuilder builder(String... uris) {
        return new CinnabarBuilder(Addresses.parse(uris), null);
    }

    /** Starts from Lettuce's form of the addresses, which can also carry a credentials provider. */
    public static CinnabarBuilder builder(List<RedisURI> uris) {
        return new CinnabarBuilder(uris, null);
    }

    /**
     * Starts from the addresses, credentials, TLS and socket options and address resolution of a {@link RedisClient} or {@link RedisClusterClient}. The toolkit opens connections of its own, and never changes or closes the client.
     *
     * @param uris the addresses, if they are not those that the client was created with
     */
    public static CinnabarBuilder builder(AbstractRedisClient client, RedisURI... uris) {
        return new CinnabarBuilder(uris.length > 0 ? List.of(uris) : Addresses.of(client), client);
    }

    /** Locks and semaphores.  */
    @Override
    public Locks locks() {
        return Locks.of(redis);
    }

    /** Fixed-window, sliding-window and token-bucket rate limiters. */
    public RateLimiters rateLimiters() {
        return RateLimiters.of(redis);
    }

    /** Scheduled work that runs on one instance at each tick. */
    public Jobs jobs() {
        return Jobs.of(redis);
    }

    /** Begins the settings with which this instance stands for leader among those that use the same name. */
    public LeaderElection leaderElection(String name) {
        return new LeaderElection(redis, name);
    }

    /** Work that runs once per key.  */
    public Idempotency idempotency() {
        return Idempotency.of(redis);
    }

    /** Starts a cache whose values are stored field by field: {@code cinnabar.<Long, Item>cache("items", Item.class)}. */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<V> valueType) {
        return new CacheBuilder<>(cacheServers(), name, valueType);
    }

    public <K, V> CacheBuilder<K, V> cache(String name, TypeOf<V> valueType) {
        return new CacheBuilder<>(cacheServers(), name, valueType.type());
    }

    public <K, V> CacheBuilder<K, V> cache(String name, Codec<V> codec) {
        return new CacheBuilder<>(cacheServers(), name, codec);
    }

    private Redis cacheServers() {
        return forCaches == null ? redis : forCaches.redis;
    }

    /** Starts a Bloom filter that is sized for this many ids. */
    public BloomFilterBuilder bloomFilter(String name, long expectedIds) {
        return new BloomFilterBuilder(redis, name, expectedIds);
    }

    /** The state of the connection. It is answered from memory. */
    public Health health() {
        Health main = redis.health();
        if (forCaches == null) {
            return main;
        }
        Health caches = forCaches.health();
        List<String> problems = new ArrayList<>(main.problems());
        caches.problems().forEach(problem -> problems.add("Caches: " + problem));
        return new Health(
                main.status() == caches.status() ? main.status() : Health.Status.DEGRADED, main.mode(), problems);
    }

    /** The flash sale of this name. This client helps to expire its unpaid reservations until it closes or {@linkplain FlashSale#leave leaves}. */
    public FlashSale flashSale(String name) {
        return FlashSale.of(redis, name);
    }

    /** A work queue that delivers at least once. */
    public <T> MessageQueue<T> queue(String name, Class<T> type) {
        return queue(name, redis.codecs().of(type));
    }

    public <T> MessageQueue<T> queue(String name, Codec<T> codec) {
        return MessageQueue.of(redis, name, codec);
    }

    /** A publish and subscribe channel. */
    public <T> Topic<T> topic(String name, Class<T> type) {
        return topic(name, redis.codecs().of(type));
    }

    public <T> Topic<T> topic(String name, Codec<T> codec) {
        return Topic.of(redis, name, codec);
    }

    /** An all-time board with shared ranks, from which the other kinds are derived. */
    public Leaderboard leaderboard(String name) {
        return Leaderboard.of(redis, name);
    }

    /** Counters that live in Redis. */
    public Counters counters(String name) {
        return Counters.of(redis, name);
    }

    /** Counters that are added to a database every period. Keep the result, since each has a timer. */
    public WriteBehindCounters writeBehindCounters(String name, Duration period, CountSink sink) {
        return WriteBehindCounters.of(redis, name, period, sink);
    }

    /** A source of unique, roughly ordered ids. */
    public IdGenerator ids(String name) {
        return IdGenerator.of(redis, name);
    }

    /** Visitors by the days of a zone. A day expires {@code keep} after it ends. */
    public UniqueVisitors uniqueVisitors(String name, ZoneId zone, Duration keep) {
        return UniqueVisitors.of(redis, name, zone, keep);
    }

    /** Check-ins by the days of a zone. */
    public CheckIns checkIns(String name, ZoneId zone) {
        return CheckIns.of(redis, name, zone);
    }

    /** The likes of one kind of item. */
    public Likes likes(String name) {
        return Likes.of(redis, name);
    }

    /** A graph of followers. */
    public Follows follows(String name) {
        return Follows.of(redis, name);
    }

    /** The tags of one kind of item. */
    public Tags tags(String name) {
        return Tags.of(redis, name);
    }

    /** Feeds that each keep their latest {@code capacity} entries. */
    public <T> Feeds<T> feeds(String name, Class<T> type, int capacity) {
        return feeds(name, redis.codecs().of(type), capacity);
    }

    public <T> Feeds<T> feeds(String name, Codec<T> codec, int capacity) {
        return Feeds.of(redis, name, codec, capacity);
    }

    /** An allow list and a deny list. */
    public AccessList accessList(String name) {
        return AccessList.of(redis, name);
    }

    /** Shopping carts. */
    public Carts carts(String name) {
        return Carts.of(redis, name);
    }

    /** Login sessions that each carry a value. */
    public <T> Sessions<T> sessions(String name, Class<T> type) {
        return sessions(name, redis.codecs().of(type));
    }

    public <T> Sessions<T> sessions(String name, Codec<T> codec) {
        return Sessions.of(redis, name, codec);
    }

    /** For Cinnabar's own modules. What it returns may change in any release. */
    public Redis internal() {
        return redis;
    }

    /** As {@link #close()}, but handlers that are still running after {@code limit} are interrupted, whatever their grace. */
    public void close(Duration limit) {
        if (limit.isNegative()) {
            throw new IllegalArgumentException("limit must not be negative, but is " + limit);
        }
        redis.stopWorkSources(limit);
        close();
    }

    /**
     * Stops all workers and subscribers at once, and waits for their running handlers, each up to its grace. Those can
     * use the client until they end. Then it closes the recipes, connections and threads, and later calls throw {@link
     * NotSentException}.
     */
    @Override
    public void close() {
        redis.close();
    }
}
