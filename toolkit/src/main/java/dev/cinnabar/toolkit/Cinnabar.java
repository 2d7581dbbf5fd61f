package dev.cinnabar.toolkit;

import dev.cinnabar.toolkit.idempotent.Idempotency;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.limit.RateLimiters;
import dev.cinnabar.toolkit.lock.Locks;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.List;

/**
 * The toolkit's entry point. It is thread-safe: make one for the application and close it at the end.
 *
 * <p>Every call to Redis has a deadline and is executed at most once. A call without a result throws {@link NotSentException} or {@link OutcomeUnknownException}.
 */
public final class Cinnabar implements AutoCloseable {
    private final Redis redis;

    Cinnabar(Redis redis) {
        this.redis = redis;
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

    /** Locks and semaphores. It throws if the server could evict their keys. */
    public Locks locks() {
        return Locks.of(this);
    }

    /** Fixed-window, sliding-window and token-bucket rate limiters. */
    public RateLimiters rateLimiters() {
        return RateLimiters.of(this);
    }

    /** Work that runs once per key. It throws if the server could evict the results. */
    public Idempotency idempotency() {
        return Idempotency.of(this);
    }

    /** The state of the connection. It is answered from memory. */
    public Health health() {
        return redis.health();
    }

    /** For Cinnabar's own modules. What it returns may change in any release. */
    public Redis internal() {
        return redis;
    }

    /** Stops the recipes, then the connections and threads. Later calls throw {@link NotSentException}. */
    @Override
    public void close() {
        redis.close();
    }
}
