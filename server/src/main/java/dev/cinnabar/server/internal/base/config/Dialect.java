package dev.cinnabar.server.internal.base.config;

/**
 * The server that this one presents itself as, chosen by {@code extended-redis-compatibility}.
 *
 * <p>Each way in which Redis and Valkey behave differently is a method here. Those that applications are likely to meet
 * also have a row in docs/differences.md. An error that is only worded differently stands beside its check, and is chosen
 * with {@link #pick}. Both dialects have the commands of both servers.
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

    /** The name of the scripts' table, as it stands in messages. */
    public String luaTable() {
        return pick("redis", "server");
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

    /** Whether a server whose memory is full refuses new subscriptions. */
    public boolean refusesSubscriptionsWhenFull() {
        return this == REDIS;
    }

    /** Whether a closing quote in an inline request must end its word. */
    public boolean closingQuoteEndsWord() {
        return this == REDIS;
    }

    /** Whether READONLY and READWRITE are errors outside a cluster. */
    public boolean readOnlyNeedsCluster() {
        return this == REDIS;
    }

    /** Whether INFO and scripts are shown Valkey's name and version, beside those of Redis. */
    public boolean namesValkey() {
        return this == VALKEY;
    }

    /** Whether a cluster with one database refuses SELECT and MOVE as such, and not for their index. */
    public boolean forbidsDatabasesInCluster() {
        return this == REDIS;
    }

    /** Whether CLUSTER SHARDS gives each shard's id. */
    public boolean listsShardIds() {
        return this == VALKEY;
    }

    /** Whether INFO counts the commands that have entered the slow log. */
    public boolean countsSlowCommands() {
        return this == REDIS;
    }

    /** Whether INFO has its section on hot keys without being asked for it by name. */
    public boolean listsHotKeysInInfo() {
        return this == REDIS;
    }

    /** Whether a user's rules include {@code sanitize-payload} or its opposite. */
    public boolean showsPayloadFlag() {
        return this == REDIS;
    }

    /** Whether INFO counts a blocked command that CLIENT UNBLOCK gave an error as failed, and not as rejected. */
    public boolean unblockingErrorIsFailure() {
        return this == REDIS;
    }

    /** Whether the ID filter of CLIENT LIST and CLIENT KILL must be followed by an id. */
    public boolean idFilterNeedsId() {
        return this == REDIS;
    }

    /** Whether CLIENT LIST takes an id that no client can have, such as 0. */
    public boolean listsClientsByAnyId() {
        return this == REDIS;
    }

    /** Whether ACL GETUSER names a user's databases even if the user has them all. */
    public boolean alwaysShowsUsersDatabases() {
        return this == VALKEY;
    }

    // Keys, strings and hashes

    /** Whether giving a key or field a time in the past is announced as a deletion, and not as an expiry. */
    public boolean pastDeadlineIsDeletion() {
        return this == REDIS;
    }

    /** Whether the {@code lazyfree} settings are on by default, so that the journal says UNLINK and not DEL. */
    public boolean freesLazily() {
        return this == VALKEY;
    }

    /** Whether GETEX reads its time only once it has found a string. */
    public boolean getExChecksKeyFirst() {
        return this == REDIS;
    }

    /** Whether comparing a string, as SET with IFEQ does, needs the right to read it. */
    public boolean comparingNeedsReadAccess() {
        return this == VALKEY;
    }

    /** Whether a score, a weight or a coordinate may be hexadecimal. */
    public boolean readsHexadecimalScores() {
        return this == REDIS;
    }

    /** Whether BITCOUNT takes a start without an end. */
    public boolean bitCountEndIsOptional() {
        return this == VALKEY;
    }

    /** Whether SCAN refuses a TYPE that does not exist, instead of finding nothing. */
    public boolean scanRefusesUnknownType() {
        return this == VALKEY;
    }

    /** Whether the options of HEXPIRE, HGETEX and HSETEX may also follow the fields. */
    public boolean fieldOptionsStandAnywhere() {
        return this == REDIS;
    }

    /** Whether the {@code hexpired} event is in the class of hashes, and not in that of expiry. */
    public boolean fieldExpiryIsHashEvent() {
        return this == REDIS;
    }

    // Streams, arrays and payloads

    /** Whether RESTORE takes a payload with zero for its checksum. */
    public boolean acceptsPayloadWithoutChecksum() {
        return this == REDIS;
    }

    /** Whether {@code expired_keys} counts a key that RESTORE is given a past deadline for. */
    public boolean countsRestoredAsExpired() {
        return this == REDIS;
    }

    /** Whether {@code XREAD +} finds the last entry that is left, after the newest has been deleted. */
    public boolean readsLastRemainingEntry() {
        return this == REDIS;
    }

    /** Whether a group's lag leaves out the unread entries that have been trimmed away. */
    public boolean lagIgnoresTrimmedEntries() {
        return this == REDIS;
    }

    /** Whether XGROUP lowers an ENTRIESREAD to the number of entries ever added. */
    public boolean capsEntriesRead() {
        return this == REDIS;
    }

    /** Whether XINFO STREAM has the fields for idempotent producers and XNACK even if the stream uses neither. */
    public boolean describesUnusedStreamFeatures() {
        return this == REDIS;
    }

    // Extensions
}
