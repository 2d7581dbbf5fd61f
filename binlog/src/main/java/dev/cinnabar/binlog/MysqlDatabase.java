package dev.cinnabar.binlog;

import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The queries that the reader sends to MySQL or MariaDB through JDBC. */
final class MysqlDatabase implements AutoCloseable {
    private static final int SYNTAX_ERROR = 1064;
    private static final long REPLICA_WAIT_MILLIS = 20;

    private final MysqlSource source;
    private final Queries queries;

    /** A foreign key that changes its own table's rows when the parent's change. */
    record Cascade(Table parent, String parentColumn, boolean onDelete, boolean onUpdate) {}

    MysqlDatabase(MysqlSource source) {
        this.source = source;
        queries = new Queries(source.login(), Queries.TIMEOUT.toMillis());
    }

    private Map<String, String> variables() throws SQLException {
        return queries.pairs("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_format', 'log_bin_compress',"
                + " 'log_slave_updates', 'lower_case_table_names', 'server_id', 'server_uuid', 'hostname')");
    }

    boolean ignoresCaseOfTables() throws SQLException {
        return !"0".equals(variables().get("lower_case_table_names"));
    }

    /** The file, the offset, and the databases that alone are logged and that are not. */
    private List<String> status() throws SQLException {
        List<List<String>> rows;
        try {
            rows = queries.rows("SHOW MASTER STATUS");
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            rows = queries.rows("SHOW BINARY LOG STATUS"); // Its name from MySQL 8.4 on.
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

    /** Whether new transactions see the commit, which was logged some time ago. */
    boolean shows(Commit commit) throws SQLException, InterruptedException {
        if (commit.gtid() != null) {
            return !queries.rows(
                            "SELECT 1 FROM DUAL WHERE GTID_SUBSET(?, @@GLOBAL.gtid_executed)",
                            Commit.textOf(commit.gtid()))
                    .isEmpty();
        }
        Map<String, String> status = queries.pairs("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'");
        String file = status.get("binlog_snapshot_file");
        String offset = status.get("binlog_snapshot_position");
        return (file == null || offset == null)
                ? !commitsAreHeldUp()
                : commit.position().isReachedBy(file, Long.parseLong(offset));
    }

    /**
     * Without GTIDs, MySQL does not say which commits are visible. They stay invisible while they wait for a
     * semi-synchronous replica, so this checks whether a session is in that wait while none has finished it.
     */
    private boolean commitsAreHeldUp() throws SQLException, InterruptedException {
        String sql =
                "SHOW GLOBAL STATUS WHERE Variable_name REGEXP '^Rpl_semi_sync_(source|master)_(wait_sessions|yes_tx|no_tx)$'";
        Map<String, String> before = queries.pairs(sql);
        if (before.entrySet().stream()
                .noneMatch(entry ->
                        entry.getKey().endsWith("sessions") && !entry.getValue().equals("0"))) {
            return false;
        }
        Thread.sleep(REPLICA_WAIT_MILLIS);
        return before.equals(queries.pairs(sql));
    }

    /** By default, a MariaDB replica keeps what it replicates out of its own binlog. */
    void requireAllChangesLogged() throws SQLException {
        if ("OFF".equals(variables().get("log_slave_updates"))
                && !queries.pairs("SHOW GLOBAL STATUS LIKE 'Slaves\\_running'")
                        .getOrDefault("slaves_running", "0")
                        .equals("0")) {
            throw new BinlogException("The database at " + source
                    + " is a replica that does not log what it replicates. Use the primary, or set log_slave_updates");
        }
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
        requireAllChangesLogged();
        for (Mapping mapping : mappings) {
            String name = Table.of(mapping).database();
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
        Map<String, MysqlColumn> columns = columns(Table.of(mapping));
        if (columns.isEmpty()) {
            throw new BinlogException("There is no table " + mapping.table() + " that "
                    + source.login().user() + " may read. A view has no binlog: map its tables");
        }
        mapping.requireKeyIn(columns.keySet(), columns::get);
    }

    /** The columns by name, in any letter case. None if there is no such table. */
    Map<String, MysqlColumn> columns(Table table) throws SQLException {
        Map<String, MysqlColumn> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (queries.rows(
                        "SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type <> 'VIEW'",
                        table.database(),
                        table.name())
                .isEmpty()) {
            return columns;
        }
        for (List<String> row : queries.rows(
                "SELECT column_name, ordinal_position, data_type, column_type, character_set_name, collation_name,"
                        + " COALESCE(character_octet_length, numeric_precision, 0), COALESCE(datetime_precision, numeric_scale, 0)"
                        + " FROM information_schema.columns WHERE table_schema = ? AND table_name = ?",
                table.database(),
                table.name())) {
            columns.put(
                    row.get(0),
                    new MysqlColumn(
                            Integer.parseInt(row.get(1)) - 1,
                            row.get(2).toLowerCase(Locale.ROOT),
                            row.get(3),
                            row.get(4),
                            row.get(5),
                            Long.parseLong(row.get(6)),
                            Integer.parseInt(row.get(7))));
        }
        return columns;
    }

    List<Cascade> cascades(Table child) throws SQLException {
        List<Cascade> cascades = new ArrayList<>();
        try (ResultSet keys =
                queries.connection().getMetaData().getImportedKeys(child.database(), child.database(), child.name())) {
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
        queries.close();
    }
}
