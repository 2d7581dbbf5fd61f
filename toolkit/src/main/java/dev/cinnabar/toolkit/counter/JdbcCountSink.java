package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.base.Arguments;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import javax.sql.DataSource;

/** The source's row in {@code cinnabar_batches} is both the lock and the record of what was added. */
record JdbcCountSink(DataSource database, String sql) implements CountSink {
    @Override
    public void write(String source, long batchNumber, SortedMap<String, Long> amounts) throws SQLException {
        try (Connection connection = database.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            try {
                if (claim(connection, source, batchNumber)) {
                    addAllOrBlame(connection, amounts);
                }
                connection.commit();
            } catch (Throwable e) {
                connection.rollback();
                throw e;
            } finally {
                connection.setAutoCommit(autoCommit);
            }
        }
    }

    private static boolean claim(Connection connection, String source, long batchNumber) throws SQLException {
        if (update(
                connection,
                "UPDATE cinnabar_batches SET batch = ? WHERE source = ? AND batch < ?",
                batchNumber,
                source,
                batchNumber)) {
            return true;
        }
        try (PreparedStatement query =
                connection.prepareStatement("SELECT batch FROM cinnabar_batches WHERE source = ?")) {
            query.setString(1, source);
            try (ResultSet row = query.executeQuery()) {
                if (row.next()) {
                    return false;
                }
            }
        }
        // If two instances race to insert, one fails, and finds the row when it tries again.
        return update(connection, "INSERT INTO cinnabar_batches (batch, source) VALUES (?, ?)", batchNumber, source);
    }

    private static boolean update(Connection connection, String text, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            for (int at = 0; at < values.length; at++) {
                statement.setObject(at + 1, values[at]);
            }
            return statement.executeUpdate() > 0;
        }
    }

    /** When the data is at fault, tries each id alone to name the culprits. The caller then rolls everything back. */
    private void addAllOrBlame(Connection connection, SortedMap<String, Long> amounts) throws SQLException {
        try {
            add(connection, amounts);
        } catch (SQLException e) {
            if (!blamesTheData(e)) {
                throw e;
            }
            List<String> refused = new ArrayList<>();
            for (Map.Entry<String, Long> amount : amounts.entrySet()) {
                connection.rollback(); // PostgreSQL takes no statement after an error.
                try {
                    update(connection, sql, amount.getValue(), amount.getKey());
                } catch (SQLException alone) {
                    if (!blamesTheData(alone)) {
                        throw alone;
                    }
                    refused.add(amount.getKey());
                }
            }
            if (refused.isEmpty()) {
                throw e;
            }
            throw new CountsRefusedException(refused, e);
        }
    }

    /** The SQLSTATE classes of a bad value, a broken constraint, and an error that a trigger raises. */
    private static boolean blamesTheData(SQLException e) {
        return String.valueOf(e.getSQLState()).matches("(22|23|45|P0).*");
    }

    private void add(Connection connection, SortedMap<String, Long> amounts) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (var batch : Arguments.batches(List.copyOf(amounts.entrySet()))) {
                for (Map.Entry<String, Long> amount : batch) {
                    statement.setLong(1, amount.getValue());
                    statement.setString(2, amount.getKey());
                    statement.addBatch();
                }
                statement.executeBatch();
            }
        }
    }
}
