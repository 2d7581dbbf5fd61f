package dev.cinnabar.server.internal.base.config;

/**
 * The server that this one presents itself as, chosen by {@code extended-redis-compatibility}.
 *
 * <p>Each way in which Redis and Valkey behave differently is a method here, and has a row in docs/differences.md. An
 * error that is only worded differently stands beside its check, and is chosen with {@link #pick}. Both dialects have
 * the commands of both servers.
 *
 * <p>CONFIG SET can change the dialect, so ask {@link Config#dialect} each time.
 */
public enum Dialect {
    REDIS("Redis", "8.8.0", "8.8.0"),
    VALKEY("Valkey", "9.1.2", "7.2.4");

    private final String title;
    private final String version;
    private final String redisVersion;

    Dialect(String title, String version, String redisVersion) {
        this.title = title;
        this.version = version;
        this.redisVersion = redisVersion;
    }

    /** The server's name as it stands in messages. */
    public String title() {
        return title;
    }

    /** The release whose behaviour is followed. */
    public String version() {
        return version;
    }

    /** The release of Redis that clients are told of, as many choose their commands by it. */
    public String redisVersion() {
        return redisVersion;
    }

    /** Chooses between two wordings or two defaults. */
    public <T> T pick(T inRedis, T inValkey) {
        return this == REDIS ? inRedis : inValkey;
    }

    // Connections and transactions

    /** Whether MULTI or WATCH inside a transaction makes its EXEC fail. */
    public boolean nestingAbortsTransaction() {
        return this == VALKEY;
    }

    // Streams and arrays

    // Extensions
}
