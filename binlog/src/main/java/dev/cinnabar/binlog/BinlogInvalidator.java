package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.Cinnabar;

/**
 * Invalidates cache entries when their rows change in MySQL, MariaDB or PostgreSQL, whoever changed them. Start one on every instance:
 * those with the same database and mappings choose one reader among them, whose position is kept in Redis. Whenever
 * changes may have been missed, the mapped caches are cleared.
 *
 * <p>PostgreSQL's temporary replication slot is dropped with its connection, after 20 s of silence, or when the reader
 * is 1 GB behind.
 *
 * <p>The meter {@code cinnabar.binlog.reading} should sum to 1 over the instances. {@code cinnabar.binlog.gaps} and
 * {@code cinnabar.binlog.events} are counts. All are tagged {@code group}, a digest of the address and the mappings, so
 * a release with other mappings starts with a gap.
 */
public interface BinlogInvalidator extends AutoCloseable {
    /**
     * Starts from a {@code jdbc:mysql:}, {@code jdbc:mariadb:} or {@code jdbc:postgresql:} URL, whose driver must be present.
     * In MySQL and MariaDB the user needs REPLICATION SLAVE, REPLICATION CLIENT, and SELECT on the database. In PostgreSQL
     * it needs REPLICATION, and the tables must be in a {@linkplain BinlogBuilder#publication publication}.
     */
    static BinlogBuilder builder(Cinnabar cinnabar, String jdbcUrl, String user, String password) {
        return new BinlogBuilder(cinnabar.internal(), Source.parse(jdbcUrl, user, password));
    }

    /** Whether this instance is the reader, and is connected to the database's log. */
    boolean isReading();

    /** How often this instance cleared the mapped caches because it could not go on from a saved position. */
    long gaps();

    /** Stops, and lets another instance take over at once. Closing the client does this too. */
    @Override
    void close();
}
