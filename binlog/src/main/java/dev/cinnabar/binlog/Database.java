package dev.cinnabar.binlog;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What is asked of the database through JDBC. */
final class Database implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 10_000;
    private static final int SYNTAX_ERROR = 1064;

    private final Source source;
    private @Nullable Connection connection;

    /** A foreign key that changes its own table's rows when the parent's change. */
    record Cascade(Table parent, String parentColumn, boolean onDelete, boolean onUpdate) {}

    Database(Source source) {
        this.source = source;
    }

    /** The server closes a connection that was idle for long. */
    private Connection connection() throws SQLException {
        if (connection == null || !connection.isValid(TIMEOUT_MILLIS / 1000)) {
            close();
            Properties properties = new Properties();
            properties.putAll(Map.of(
                    "user",
                    source.user(),
                    "password",
                    source.password(),
                    "connectTimeout",
                    "" + TIMEOUT_MILLIS,
                    "socketTimeout",
                    "" + TIMEOUT_MILLIS));
            connection = DriverManager.getConnection(source.jdbcUrl(), properties);
        }
        return connection;
    }

    private List<List<String>> query(String sql, String... parameters) throws SQLException {
        try (PreparedStatement statement = connection().prepareStatement(sql)) {
            for (int index = 0; index < parameters.length; index++) {
                statement.setString(index + 1, parameters[index]);
            }
            List<List<String>> rows = new ArrayList<>();
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.add(Objects.requireNonNullElse(result.getString(column), ""));
                    }
                    rows.add(row);
                }
            }
            return rows;
        }
    }

    private Map<String, String> pairs(String sql) throws SQLException {
        return query(sql).stream()
                .collect(Collectors.toMap(row -> row.get(0).toLowerCase(Locale.ROOT), row -> row.get(1)));
    }

    private Map<String, String> variables() throws SQLException {
        return pairs(
                "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'log_bin_compress', 'server_id', 'server_uuid', 'hostname')");
    }

    /** The file, the offset, and the databases that alone are logged and that are not. */
    private List<String> status() throws SQLException {
        List<List<String>> rows;
        try {
            rows = query("SHOW MASTER STATUS");
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            rows = query("SHOW BINARY LOG STATUS"); // Its name from MySQL 8.4 on.
        }
        if (rows.isEmpty()) {
            throw new BinlogException("The database at " + source + " keeps no binlog. Start it with log_bin");
        }
        return rows.get(0);
    }

    Position head() throws SQLException {
        Map<String, String> variables = variables();
        String server =
                variables.get("server_id") + "@" + variables.getOrDefault("server_uuid", variables.get("hostname"));
        List<String> status = status();
        return new Position(Long.parseLong(status.get(1)), 0, server.replace(' ', '_'), status.get(0));
    }

    /** Whether new transactions see the commit. MySQL does not tell without GTIDs, and then the answer is yes. */
    boolean shows(Commit commit) throws SQLException {
        if (commit.gtid() != null) {
            return !query(
                            "SELECT 1 FROM DUAL WHERE GTID_SUBSET(?, @@GLOBAL.gtid_executed)",
                            Commit.textOf(commit.gtid()))
                    .isEmpty();
        }
        Map<String, String> status = pairs("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'");
        String file = status.get("binlog_snapshot_file");
        String offset = status.get("binlog_snapshot_position");
        return file == null || offset == null || commit.position().isReachedBy(file, Long.parseLong(offset));
    }

    void requireSuitable(List<Mapping> mappings) throws SQLException {
        List<String> status = status();
        Map<String, String> variables = variables();
        if (!"ROW".equals(variables.get("binlog_format"))) {
            throw new BinlogException("The database at " + source + " has binlog_format "
                    + variables.get("binlog_format") + ". Set it to ROW");
        }
        if ("ON".equals(variables.get("log_bin_compress"))) {
            throw new BinlogException(
                    "The database at " + source + " compresses its binlog. Set log_bin_compress to OFF");
        }
        for (Mapping mapping : mappings) {
            String name = mapping.table().database();
            if ((!status.get(2).isEmpty()
                            && !List.of(status.get(2).split(",", -1)).contains(name))
                    || List.of(status.get(3).split(",", -1)).contains(name)) {
                throw new BinlogException(
                        "binlog_do_db or binlog_ignore_db keeps the database " + name + " out of the binlog");
            }
            requireKeyColumns(mapping);
        }
    }

    private void requireKeyColumns(Mapping mapping) throws SQLException {
        Map<String, Column> columns = columns(mapping.table());
        if (columns.isEmpty()) {
            throw new BinlogException("There is no table " + mapping.table() + " that " + source.user()
                    + " may read. A view has no binlog: map its tables");
        }
        for (String name : mapping.columns()) {
            Column column = columns.get(name);
            if (column == null) {
                throw new BinlogException(
                        "The table " + mapping.table() + " has no column " + name + ", only " + columns.keySet());
            }
            if (!column.canBeKey()) {
                throw new BinlogException("The column " + name + " of " + mapping.table() + " has the type "
                        + column.type() + ", which cannot be read as a key. Use clear(table, cache)");
            }
        }
    }

    /** The columns by name, in any letter case. None if there is no such table. */
    Map<String, Column> columns(Table table) throws SQLException {
        Map<String, Column> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (query(
                        "SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type <> 'VIEW'",
                        table.database(),
                        table.name())
                .isEmpty()) {
            return columns;
        }
        for (List<String> row : query(
                "SELECT column_name, ordinal_position, data_type, column_type, character_set_name,"
                        + " COALESCE(character_octet_length, 0) FROM information_schema.columns WHERE table_schema = ? AND table_name = ?",
                table.database(),
                table.name())) {
            columns.put(
                    row.get(0),
                    new Column(
                            row.get(0),
                            Integer.parseInt(row.get(1)) - 1,
                            row.get(2).toLowerCase(Locale.ROOT),
                            row.get(3).contains("unsigned"),
                            row.get(4).isEmpty() ? null : row.get(4),
                            Long.parseLong(row.get(5))));
        }
        return columns;
    }

    List<Cascade> cascades(Table child) throws SQLException {
        List<Cascade> cascades = new ArrayList<>();
        try (ResultSet keys =
                connection().getMetaData().getImportedKeys(child.database(), child.database(), child.name())) {
            while (keys.next()) {
                // A driver calls the database either a catalog or a schema.
                String schema = keys.getString("PKTABLE_SCHEM");
                Table parent = new Table(
                        schema != null ? schema : keys.getString("PKTABLE_CAT"), keys.getString("PKTABLE_NAME"));
                Cascade cascade = new Cascade(
                        parent,
                        keys.getString("PKCOLUMN_NAME"),
                        acts(keys.getInt("DELETE_RULE")),
                        acts(keys.getInt("UPDATE_RULE")));
                if (cascade.onDelete || cascade.onUpdate) {
                    cascades.add(cascade);
                }
            }
        }
        return cascades;
    }

    private static boolean acts(int rule) {
        return rule != DatabaseMetaData.importedKeyRestrict && rule != DatabaseMetaData.importedKeyNoAction;
    }

    @Override
    public void close() throws SQLException {
        if (connection != null) {
            connection.close();
        }
    }
}
