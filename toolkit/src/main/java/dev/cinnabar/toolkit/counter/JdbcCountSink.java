package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Arguments;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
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
                    add(connection, amounts);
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
