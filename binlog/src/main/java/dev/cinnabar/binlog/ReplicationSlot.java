package dev.cinnabar.binlog;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * A temporary replication slot, and the connection that streams it. The server keeps its write-ahead log for a slot until
 * the reader confirms it, so a slot that outlived its application would fill the disk. This one goes with its connection,
 * and the server ends that connection when the reader falls silent. The price is that no other reader can resume from it.
 */
final class ReplicationSlot implements AutoCloseable {
    /** The timeouts cover a silent reader in each phase: waiting for the slot, between commands, and streaming. */
    private static final String SETTINGS = "SET lock_timeout = '60s'; SET idle_session_timeout = '20s';"
            + " SET wal_sender_timeout = '20s'; SET TimeZone = 'UTC'; SET bytea_output = 'hex'";

    private static final int READS_UNTIL_IDLE = 100;
    private static final Duration IDLE_PAUSE = Duration.ofMillis(10);

    private final String name = "cinnabar_" + UUID.randomUUID().toString().replace("-", "");
    private final Connection connection;
    private final String publication;
    private final ReadAhead<ByteBuffer> messages = new ReadAhead<>(this::stream);
    private volatile @Nullable PGReplicationStream stream;

    private ReplicationSlot(PostgresSource source) throws SQLException {
        connection = source.connectForReplication();
        publication = source.publication();
    }

    static ReplicationSlot open(PostgresSource source) throws SQLException {
        ReplicationSlot slot = new ReplicationSlot(source);
        slot.messages.start();
        return slot;
    }

    String name() {
        return name;
    }

    /** Creating the slot waits for the transactions that are writing at that moment. */
    boolean isStreaming() {
        return stream != null;
    }

    private void stream() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(SETTINGS);
            connection.setNetworkTimeout(
                    Runnable::run, (int) Duration.ofMinutes(5).toMillis());
            statement.execute("CREATE_REPLICATION_SLOT " + name + " TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT");
        }
        PGReplicationStream started = connection
                .unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName(name)
                .withSlotOption("proto_version", 1)
                .withSlotOption("publication_names", '"' + publication + '"')
                .withStatusInterval(1, SECONDS)
                .start();
        // The driver has lowered the timeout to the status interval, which a pause inside a message may exceed.
        connection.setNetworkTimeout(Runnable::run, (int) Queries.TIMEOUT.toMillis());
        stream = started;
        // Newer drivers end the stream when a blocking read times out, and without a timeout it would send no status.
        int emptyReads = 0;
        while (!Thread.currentThread().isInterrupted()) {
            ByteBuffer message = started.readPending(); // It waits on the socket for a millisecond.
            if (message != null) {
                messages.put(message);
                emptyReads = 0;
            } else if (emptyReads < READS_UNTIL_IDLE) {
                emptyReads++;
            } else {
                LockSupport.parkNanos(IDLE_PAUSE.toNanos());
            }
        }
    }

    /** As {@link ReadAhead#next}. */
    @Nullable
    ByteBuffer next(Duration wait) throws IOException, InterruptedException {
        return messages.next(wait);
    }

    /** Lets the server drop all that it has sent or skipped. Nothing will be asked for again, so this need not wait. */
    void confirm() {
        PGReplicationStream started = stream;
        if (started != null) {
            LogSequenceNumber received = started.getLastReceiveLSN();
            if (received.asLong() > started.getLastFlushedLSN().asLong()) {
                started.setFlushedLSN(received);
                started.setAppliedLSN(received);
            }
        }
    }

    @Override
    public void close() throws SQLException {
        messages.stop();
        try {
            if (!isStreaming() && !connection.isClosed()) {
                // A server that is waiting for other transactions does not notice a closed socket.
                connection.unwrap(PGConnection.class).cancelQuery();
            }
        } finally {
            connection.abort(Runnable::run);
        }
    }
}
