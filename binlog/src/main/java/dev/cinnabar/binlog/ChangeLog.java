package dev.cinnabar.binlog;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * One connection to a database's log, which one thread reads. This is all that differs between databases: the lease, gaps
 * and the second invalidation are {@link Candidate}'s, and keys are {@link Mapping}'s.
 *
 * @param <C> what identifies a batch's transactions to the database
 */
interface ChangeLog<C> extends AutoCloseable {
    /** A batch ends after this many events or keys, so that a large transaction needs little memory. */
    int BATCH_SIZE = 4000;

    record Batch<C>(Changes changes, int events, C commits, String resumeAt) {}

    /**
     * Waits for the first event at most this long, and adds those that have arrived.
     *
     * @throws GapException if reading cannot go on
     */
    Batch<C> next(Duration wait) throws SQLException, IOException, InterruptedException;

    /** By the database's clock, when the latest transaction that was read committed; 0 before the first. */
    long committedAtMillis();

    /** Whether every commit from now on will be read. */
    boolean isConnected();

    /** How many of these batches, counted from the first, new transactions can see. */
    int countVisible(List<C> commits) throws SQLException, InterruptedException;

    @Override
    void close() throws SQLException, IOException;
}
