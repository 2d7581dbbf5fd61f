package dev.cinnabar.toolkit;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.connection.Settings;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link Cinnabar}. A bad value is refused by the method that takes it.
 *
 * <p>From a Lettuce client the toolkit takes the addresses, credentials provider, TLS options and address resolution.
 * It opens its own sockets, so Lettuce's tracing, command listeners and {@code NettyCustomizer} do not apply to them. A
 * URI's {@code timeout} parameter is not used. The heartbeat is also the longest pause between attempts to connect, and
 * the time between questions to the Sentinels.
 */
public final class CinnabarBuilder {
    private final List<RedisURI> uris;
    private final @Nullable AbstractRedisClient template;
    private Settings.@Nullable Login login;
    private Settings.@Nullable Login sentinelLogin;
    private @Nullable SslOptions tls;
    private @Nullable Function<Runnable, ByteChannel> inProcess;
    private String keyPrefix = "cinnabar:";
    private Duration timeout = Duration.ofSeconds(2);
    private Duration connectTimeout = Duration.ofSeconds(5);
    private Duration heartbeat = Duration.ofSeconds(1);
    private int maxPendingCalls = 50_000;
    private boolean startWhileDown;
    private boolean readFromReplicas;
    private boolean allowEviction;
    private Codecs codecs = new LazyJson();
    private List<RedisURI> cacheUris = List.of();
    private InstantSource clock = InstantSource.system();

    CinnabarBuilder(List<RedisURI> uris, @Nullable AbstractRedisClient template) {
        this.uris = checked(uris);
        this.template = template;
    }

    private static List<RedisURI> checked(List<RedisURI> uris) {
        if (uris.isEmpty()) {
            throw new IllegalArgumentException("Give at least one Redis URI");
        }
        if (uris.size() > 1 && uris.stream().anyMatch(uri -> !uri.getSentinels().isEmpty())) {
            throw new IllegalArgumentException(
                    "List all Sentinels in one URI: redis-sentinel://host:port,host:port#primaryName");
        }
        return List.copyOf(uris);
    }

    /** The default user's password, in place of the URI's. */
    public CinnabarBuilder password(String password) {
        login = new Settings.Login(null, requireNonNull(password));
        return this;
    }

    /** An ACL user, in place of the URI's. */
    public CinnabarBuilder user(String name, String password) {
        login = new Settings.Login(requireNonNull(name), requireNonNull(password));
        return this;
    }

    /** What the Sentinels themselves ask for; {@code name} is null for their default user. */
    public CinnabarBuilder sentinelUser(@Nullable String name, String password) {
        sentinelLogin = new Settings.Login(name, requireNonNull(password));
        return this;
    }

    /** Turns TLS on, with these trust and key stores. For the JVM's own, a {@code rediss://} URI is enough. */
    public CinnabarBuilder tls(SslOptions options) {
        tls = requireNonNull(options);
        return this;
    }

    /**
     * Reaches the first URI's server, which runs in this JVM, through channels in place of sockets. The URI still gives
     * the credentials and the database.
     *
     * @param channels opens a connection that carries RESP. Its channel never blocks: a read gives 0 if nothing has come,
     *     and a write may run the commands on the calling thread. It must run the {@code Runnable} whenever replies become
     *     readable, the server closes it, or a write that was cut short can go on.
     */
    public CinnabarBuilder inProcess(Function<Runnable, ByteChannel> channels) {
        inProcess = requireNonNull(channels);
        return this;
    }

    /** The start of every key and channel; {@code cinnabar:} by default. */
    public CinnabarBuilder keyPrefix(String prefix) {
        if (prefix.contains("{") || prefix.contains("}")) {
            throw new IllegalArgumentException(
                    "keyPrefix must not contain braces, which choose the Cluster slot: " + prefix);
        }
        keyPrefix = prefix;
        return this;
    }

    /** The deadline of each call to Redis; 2 seconds by default. */
    public CinnabarBuilder timeout(Duration timeout) {
        this.timeout = checked("timeout", timeout);
        return this;
    }

    /** The limit on opening a connection, and again on its handshake; 5 seconds by default. */
    public CinnabarBuilder connectTimeout(Duration connectTimeout) {
        this.connectTimeout = checked("connectTimeout", connectTimeout);
        return this;
    }

    /** How often each connection is probed; 1 second by default. One that is silent for this plus the timeout is replaced. */
    public CinnabarBuilder heartbeat(Duration heartbeat) {
        this.heartbeat = checked("heartbeat", heartbeat);
        return this;
    }

    /** How many calls may await replies on one connection before more are refused; 50,000 by default. */
    public CinnabarBuilder maxPendingCalls(int limit) {
        maxPendingCalls = Arguments.positive("maxPendingCalls", limit);
        return this;
    }

    /** Lets {@link #connect} succeed while Redis is unreachable, and connects in the background. Wrong credentials still fail. */
    public CinnabarBuilder startWhileDown(boolean enabled) {
        startWhileDown = enabled;
        return this;
    }

    /** Sends the reads that tolerate lag to replicas, when there are any. */
    public CinnabarBuilder readFromReplicas(boolean enabled) {
        readFromReplicas = enabled;
        return this;
    }

    /**
     * Gives caches servers of their own, which may evict any key. The URIs are as for {@link Cinnabar#builder(String...)},
     * and carry their own credentials. The other settings are shared.
     */
    public CinnabarBuilder cachesOn(String... cacheUris) {
        this.cacheUris = checked(Addresses.parse(cacheUris));
        return this;
    }

    /**
     * Replaces the clock that gives the date, and times leases and what caches keep in memory. It is for tests: give the
     * embedded server the same one. Waits and the deadlines of calls stay in real time.
     */
    public CinnabarBuilder clock(InstantSource clock) {
        this.clock = requireNonNull(clock);
        return this;
    }

    /** Lets every recipe run on a server whose {@code allkeys-*} eviction policy may delete its keys. */
    public CinnabarBuilder allowEviction(boolean allowed) {
        allowEviction = allowed;
        return this;
    }

    /** The codecs for recipes that are given only a type; JSON by default. */
    public CinnabarBuilder codecs(Codecs codecs) {
        this.codecs = requireNonNull(codecs);
        return this;
    }

    /**
     * Connects.
     *
     * @throws NotSentException if Redis is unreachable or refuses the credentials
     */
    public Cinnabar connect() {
        Redis redis = Redis.connect(settings(uris, login, sentinelLogin, tls, inProcess));
        if (cacheUris.isEmpty()) {
            return new Cinnabar(redis, null);
        }
        try {
            return new Cinnabar(
                    redis,
                    redis.connectAlso(
                            settings(cacheUris, null, null, cacheUris.get(0).isSsl() ? tls : null, null)));
        } catch (RuntimeException e) {
            redis.close();
            throw e;
        }
    }

    private Settings settings(
            List<RedisURI> servers,
            Settings.@Nullable Login user,
            Settings.@Nullable Login sentinelUser,
            @Nullable SslOptions encryption,
            @Nullable Function<Runnable, ByteChannel> channels) {
        return new Settings(
                servers,
                template,
                user,
                sentinelUser,
                encryption,
                channels,
                keyPrefix,
                timeout,
                connectTimeout,
                heartbeat,
                maxPendingCalls,
                startWhileDown,
                readFromReplicas,
                allowEviction,
                codecs,
                clock);
    }

    private static Duration checked(String name, Duration value) {
        return Arguments.between(name, value, Duration.ofMillis(1), Duration.ofDays(1));
    }
}
