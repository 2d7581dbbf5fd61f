package dev.cinnabar.binlog;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.postgresql.replication.LogSequenceNumber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * PostgreSQL's changes. Rows come from a replication slot. Changes of definitions do not, so the catalog is read every
 * second, and a table that differs from the last reading clears its cache. That also covers the rows of a new partition
 * or a replaced table which arrived before it was known.
 */
final class PostgresLog implements ChangeLog<Set<Integer>> {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogInvalidator.class);
    private static final long CHECK_NANOS = SECONDS.toNanos(1);
    private static final long SLOT_PATIENCE_NANOS = SECONDS.toNanos(5);

    /** A reader that is this far behind gives up its slot, so that a slow one cannot fill the disk either. */
    private static final long MAX_BYTES_BEHIND = 1L << 30;

    private final PostgresCatalog catalog;
    private final List<Mapping> mappings;
    private final ReplicationSlot slot;
    private final PgOutput output;
    private List<PostgresTable> tables = List.of();
    private boolean connected;
    private long checkedNanos = System.nanoTime();

    /** Closing the log closes the catalog and the slot too. */
    PostgresLog(PostgresCatalog catalog, List<Mapping> mappings, ReplicationSlot slot) {
        this.catalog = catalog;
        this.mappings = mappings;
        this.slot = slot;
        output = new PgOutput(mappings);
    }

    @Override
    public Batch<Set<Integer>> next(Duration wait) throws SQLException, IOException, InterruptedException {
        Changes changes = new Changes();
        Set<Integer> transactions = new HashSet<>();
        int events = 0;
        long deadlineNanos = System.nanoTime() + wait.toNanos();
        while (events < BATCH_SIZE && changes.size() < BATCH_SIZE) {
            // Each row is a message, so the rest of a transaction is worth waiting for: small batches cost more per
            // key.
            boolean expectsMore = events == 0 || output.isInTransaction();
            ByteBuffer message = slot.next(Duration.ofNanos(expectsMore ? deadlineNanos - System.nanoTime() : 0));
            if (message == null) {
                break;
            }
            output.accept(message, changes);
            transactions.add(output.transaction());
            events++;
        }
        slot.confirm();
        long sinceCheckNanos = System.nanoTime() - checkedNanos;
        if (!slot.isStreaming()) {
            if (sinceCheckNanos > SLOT_PATIENCE_NANOS) {
                LOG.warn(
                        "An open transaction holds up the replication slot, so the mapped caches are cleared meanwhile");
                changes.clearAll(mappings);
                checkedNanos = System.nanoTime();
            }
        } else if (!connected || output.catalogMayHaveChanged() || sinceCheckNanos > CHECK_NANOS) {
            checkSlot();
            checkTables(changes);
            connected = true;
            checkedNanos = System.nanoTime();
        }
        return new Batch<>(
                changes,
                events,
                transactions,
                LogSequenceNumber.valueOf(output.committedUpTo()).asString());
    }

    /** A connection that was cut silently looks idle. The server drops its slot, though, so this looks for the slot. */
    private void checkSlot() throws SQLException {
        Long behind = catalog.bytesBehind(slot.name());
        if (behind == null) {
            throw new GapException("the replication slot is gone");
        } else if (behind > MAX_BYTES_BEHIND) {
            throw new GapException("the reader is " + behind + " bytes behind");
        }
    }

    /** A table whose changes can no longer be read clears its cache at every check, until it is put right. */
    private void checkTables(Changes changes) throws SQLException {
        List<PostgresTable> current = new ArrayList<>();
        for (Mapping mapping : mappings) {
            PostgresTable table = catalog.describe(mapping);
            boolean changed = !connected || !table.equals(tables.get(current.size()));
            if (changed) {
                changes.clear(mapping.cache());
            }
            try {
                table.requireReadable();
            } catch (BinlogException e) {
                changes.clear(mapping.cache());
                if (changed) {
                    LOG.error(
                            "The cache {} is cleared every second until this is mended: {}",
                            mapping.cache().name(),
                            e.getMessage());
                }
            }
            current.add(table);
        }
        tables = current;
        output.watch(current);
    }

    @Override
    public long committedAtMillis() {
        return output.committedAtMillis();
    }

    @Override
    public boolean isConnected() {
        return connected;
    }

    /** Commits need not become visible in the log's order, since only some may wait for a standby. */
    @Override
    public int countVisible(List<Set<Integer>> commits) throws SQLException {
        PostgresCatalog.Snapshot snapshot = catalog.snapshot();
        return (int) commits.stream()
                .takeWhile(batch -> batch.stream().allMatch(snapshot::shows))
                .count();
    }

    @Override
    public void close() throws SQLException {
        try (catalog) {
            slot.close();
        }
    }
}
