package dev.cinnabar.spring.internal.outbox;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.TransactionSupport.Outgoing;
import java.security.SecureRandom;
import java.sql.Connection;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The outbox's rows. A row's id is the time and a mark of this process, so it orders the rows with no sequence, for which
 * each database has its own SQL.
 */
final class OutboxTable {
    static final int PAGE = 100;
    private static final HexFormat HEX = HexFormat.of();
    private static final String COLUMNS =
            "id, namespace, queue_name, message_id, payload, delay_ms, due_ms, window_ms, replicas, replicas_wait_ms";

    private final JdbcTemplate jdbc;
    private final JdbcTemplate pages;
    private final TransactionTemplate transactions;
    private final String table;
    private final String namespace;
    private final boolean jta;

    /** What a transaction manager binds its connection to. */
    private final DataSource resourceKey;

    private final String mark = HEX.toHexDigits(new SecureRandom().nextLong());
    private final AtomicLong lastMicros = new AtomicLong();

    record Row(String id, Outgoing message) {}

    /**
     * @param namespace tells apart the rows of applications that share the table but not their queues
     * @param jta whether transactions take in each connection as it is used
     */
    OutboxTable(DataSource dataSource, String table, String namespace, boolean jta) {
        if (!table.matches("[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)?")) {
            throw new IllegalArgumentException("it must be a name of letters, digits and _, or schema.name");
        }
        this.table = table;
        this.jta = jta;
        resourceKey = dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
        this.namespace = namespace;
        jdbc = new JdbcTemplate(dataSource);
        pages = new JdbcTemplate(dataSource);
        pages.setMaxRows(PAGE);
        transactions = new TransactionTemplate(new DataSourceTransactionManager(dataSource));
    }

    /** A pool may hand out connections that do not commit by themselves. */
    private <T> T committed(Supplier<T> work) {
        return TransactionSynchronizationManager.isActualTransactionActive()
                ? work.get()
                : requireNonNull(transactions.execute(status -> work.get()));
    }

    /** Creates the table if it is missing. Another instance may be doing the same. */
    void prepare() {
        try {
            probe();
        } catch (DataAccessException missing) {
            String product = jdbc.execute((ConnectionCallback<String>)
                    connection -> connection.getMetaData().getDatabaseProductName());
            String definition = definition(requireNonNull(product));
            try {
                committed(() -> jdbc.update(definition));
            } catch (DataAccessException refused) {
                try {
                    probe();
                } catch (DataAccessException stillMissing) {
                    throw new IllegalStateException(
                            "cinnabar.outbox.table cannot be read or created. Create it with: " + definition, refused);
                }
            }
        }
    }

    private void probe() {
        committed(() -> jdbc.queryForList("SELECT " + COLUMNS + " FROM " + table + " WHERE 1 = 0"));
    }

    private String definition(String product) {
        String bytes = switch (product) {
            case "PostgreSQL" -> "BYTEA";
            case "MySQL", "MariaDB" -> "LONGBLOB";
            case "Microsoft SQL Server" -> "VARBINARY(MAX)";
            default -> "BLOB";
        };
        String text = switch (product) {
            case "MySQL", "MariaDB" -> "TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
            case "Microsoft SQL Server" -> "NVARCHAR(4000)";
            default -> "VARCHAR(4000)";
        };
        return "CREATE TABLE " + table + " (id VARCHAR(32) PRIMARY KEY, namespace " + text + ", queue_name " + text
                + ", message_id " + text + ", payload " + bytes + ", delay_ms NUMERIC(19), due_ms NUMERIC(19),"
                + " window_ms NUMERIC(19), replicas INTEGER, replicas_wait_ms NUMERIC(19))";
    }

    /** Adds rows in the caller's transaction. */
    void insert(List<Outgoing> messages) {
        if (!isInCallersTransaction()) {
            throw new IllegalStateException("This transaction is not on the outbox's DataSource, so the message would"
                    + " not follow it. Send it from a transaction on that one, or with queue.immediate()");
        }
        jdbc.batchUpdate(
                "INSERT INTO " + table + " (" + COLUMNS + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                messages,
                PAGE,
                (insert, message) -> {
                    long micros =
                            lastMicros.updateAndGet(last -> Math.max(last + 1, System.currentTimeMillis() * 1000));
                    insert.setString(1, HEX.toHexDigits(micros) + mark);
                    insert.setString(2, namespace);
                    insert.setString(3, message.queue());
                    insert.setString(4, message.id());
                    insert.setBytes(5, message.payload());
                    insert.setLong(6, message.delayMillis());
                    insert.setLong(7, message.dueMillis());
                    insert.setLong(8, message.windowMillis());
                    insert.setInt(9, message.confirmation().replicas());
                    insert.setLong(10, message.confirmation().patience().toMillis());
                });
    }

    /** Otherwise the rows would be committed at once or, where the pool turns auto-commit off, never. */
    private boolean isInCallersTransaction() {
        return (jta || TransactionSynchronizationManager.hasResource(resourceKey))
                && Boolean.FALSE.equals(jdbc.execute((ConnectionCallback<Boolean>) Connection::getAutoCommit));
    }

    /** The next rows in order. The first page comes after "0". */
    List<Row> pageAfter(String id) {
        return committed(() -> pages.query(
                "SELECT " + COLUMNS + " FROM " + table + " WHERE namespace = ? AND id > ? ORDER BY id",
                (row, number) -> new Row(
                        row.getString(1),
                        new Outgoing(
                                row.getString(3),
                                row.getString(4),
                                row.getBytes(5),
                                row.getLong(6),
                                row.getLong(7),
                                row.getLong(8),
                                new Confirmation(row.getInt(9), Duration.ofMillis(row.getLong(10))))),
                namespace,
                id));
    }

    /** It finds the rows first, since MySQL would lock the whole table for a DELETE that scans it. */
    boolean withdraw(String queue, String messageId) {
        List<String> ids = committed(() -> jdbc.queryForList(
                "SELECT id FROM " + table + " WHERE namespace = ? AND queue_name = ? AND message_id = ?",
                String.class,
                namespace,
                queue,
                messageId));
        delete(ids);
        return !ids.isEmpty();
    }

    void delete(List<String> ids) {
        if (!ids.isEmpty()) {
            committed(() -> jdbc.batchUpdate(
                    "DELETE FROM " + table + " WHERE id = ?", ids, PAGE, (delete, id) -> delete.setString(1, id)));
        }
    }
}
