package dev.cinnabar.binlog;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 *
 * <p>The database cannot tell which Java type you use as the key, so each usual form is invalidated. A key column of
 * another type fails the start.
 *
 * <ul>
 *   <li>Integer, decimal, date, enum: The number, the {@code LocalDate}, or the enum constant of that name
 *   <li>{@code UUID}, 16 bytes, a UUID as text: The {@code UUID}, and the bytes or text
 *   <li>{@code BOOLEAN}, {@code BIT(1)}, {@code TINYINT}: {@code true} or {@code false}, and the number
 *   <li>Date and time: The {@code LocalDateTime}, and the {@code Instant} in UTC. With a time zone, give a function: it
 *       gets the {@code Instant}.
 *   <li>Text: The row's text. If the collation ignores case, also its lower and upper case, with and without accents.
 * </ul>
 *
 * <p>The starter also reads your {@code @Cacheable} methods. It matches an enum that is stored by position, and fails
 * the start for a method whose key the mapping cannot make: one with more parts, or with a prefix such as
 * {@code 'user:'} that the mapping's {@code key} lacks.
 */
public final class BinlogBuilder {
    private final Redis redis;
    private final List<Mapping> mappings = new ArrayList<>();
    private Source source;
    private Duration lease = Duration.ofSeconds(3);
    private Duration repeatAfter = Duration.ofMillis(500);

    BinlogBuilder(Redis redis, Source source) {
        this.redis = redis;
        this.source = source;
    }

    /**
     * A changed row invalidates the key in these columns, before and after the change. Several columns stand for a record
     * or list of their values, in this order. A column may be a number, boolean, UUID, enum, date, local date and
     * time, text or bytes. Each usual spelling is invalidated, such as both a UUID and bytes for a BINARY(16).
     */
    @SuppressWarnings("unchecked") // A cache compares keys by their text, whatever their type.
    public BinlogBuilder invalidate(String table, Cache<?, ?> cache, String... keyColumns) {
        return addKeys(table, (Cache<Object, ?>) cache, List.of(keyColumns), null);
    }

    /**
     * As above, with a key that is computed from the columns' values, which are Long (BigInteger above its range),
     * BigDecimal, Boolean (for a BIT(1) or PostgreSQL's boolean), UUID (for a column of that type), LocalDate, LocalDateTime,
     * Instant (for a timestamp with a time zone), String, byte[] or null. It is called again for each other usual spelling of a text. A null key
     * invalidates nothing, and an exception clears the cache.
     */
    @SuppressWarnings("unchecked") // The cache is given only keys from this function.
    public <K> BinlogBuilder invalidate(
            String table,
            Cache<K, ?> cache,
            List<String> columns,
            Function<List<@Nullable Object>, ? extends @Nullable K> key) {
        return addKeys(table, (Cache<Object, ?>) cache, columns, key::apply);
    }

    private BinlogBuilder addKeys(
            String table,
            Cache<Object, ?> cache,
            List<String> columns,
            @Nullable Function<List<@Nullable Object>, @Nullable Object> key) {
        if (columns.isEmpty()) {
            throw new IllegalArgumentException("Name the key columns of " + table + ", or use clear(table, cache)");
        }
        mappings.add(new Mapping(source.table(table), cache, List.copyOf(columns), key));
        return this;
    }

    /** Any change of the table clears the cache, as a cache of query results needs. */
    @SuppressWarnings("unchecked") // The cache is given no key.
    public BinlogBuilder clear(String table, Cache<?, ?> cache) {
        mappings.add(new Mapping(source.table(table), (Cache<Object, ?>) cache, List.of(), null));
        return this;
    }

    /** How long after a reader dies another takes over. The default is 3 seconds. */
    public BinlogBuilder lease(Duration duration) {
        lease = Arguments.between("lease", duration, Duration.ofMillis(200), Duration.ofHours(1));
        return this;
    }

    /** A change is logged before it is visible, so it is invalidated again after this time. The default is 500 ms. */
    public BinlogBuilder repeatAfter(Duration delay) {
        repeatAfter = Arguments.between("repeatAfter", delay, Duration.ofMillis(1), Duration.ofHours(1));
        return this;
    }

    /** Requires TLS for the connection to a MySQL or MariaDB binlog, with this context in place of the URL's certificates. */
    public BinlogBuilder tls(SSLContext context) {
        if (!(source instanceof MysqlSource mysql)) {
            throw new IllegalArgumentException("With PostgreSQL, the URL alone sets up TLS");
        }
        source = mysql.withTls(requireNonNull(context, "context"));
        return this;
    }

    /** The PostgreSQL publication that holds the mapped tables. The default is {@code cinnabar}. */
    public BinlogBuilder publication(String name) {
        if (!(source instanceof PostgresSource postgres)) {
            throw new IllegalArgumentException("Only PostgreSQL has publications");
        }
        source = new PostgresSource(postgres.login(), name.strip());
        return this;
    }

    /**
     * Checks the database, and starts in the background.
     *
     * @throws BinlogException if the database is unreachable, or its settings, the privileges or a mapping are unsuitable
     */
    public BinlogInvalidator start() {
        if (mappings.isEmpty()) {
            throw new IllegalStateException("Map at least one table to a cache");
        }
        source.requireSuitable(mappings);
        return new Candidate(redis, source, List.copyOf(mappings), lease, repeatAfter).start();
    }
}
