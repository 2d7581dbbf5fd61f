package dev.cinnabar.binlog;

import static java.util.Objects.requireNonNull;

import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.TransactionPayloadEventData;
import com.github.shyiko.mysql.binlog.event.XAPrepareEventData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns events into changes, and knows where reading can resume. What it cannot pin on keys clears caches. */
final class Interpreter {
    private static final Logger LOG = LoggerFactory.getLogger(Interpreter.class);
    private static final Pattern HARMLESS =
            Pattern.compile("(?i)\\s*(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|GRANT|REVOKE|FLUSH|ANALYZE|OPTIMIZE)\\b");
    private static final Pattern DROPS_DATABASE = Pattern.compile("(?i)\\b(DROP|REPLACE)\\s+(DATABASE|SCHEMA)\\b");
    private static final int IGNORABLE_FLAG = 0x80;
    private static final int MAX_PREPARED = 100;

    private final Database database;
    private final List<Mapping> mappings;
    private final Map<Long, TableMapEventData> statementTables = new HashMap<>();
    private final Map<Table, Long> tableIds = new HashMap<>();

    /** An XA transaction's rows are logged when it is prepared, and must be invalidated again when it commits. */
    private final Map<String, Changes> prepared = new HashMap<>();

    private Schema schema;
    private boolean schemaMayHaveChanged;
    private Changes transaction = new Changes();
    private Changes collected = new Changes();
    private Position resumeAt;
    private Commit lastChange;
    private @Nullable MySqlGtid gtid;

    Interpreter(Database database, List<Mapping> mappings, Position start) throws SQLException {
        this.database = database;
        this.mappings = mappings;
        schema = new Schema(database, mappings);
        resumeAt = start;
        lastChange = new Commit(start, null);
    }

    Position resumeAt() {
        return resumeAt;
    }

    /** Once the database shows this commit, it shows all that was collected. */
    Commit lastChange() {
        return lastChange;
    }

    int collectedSize() {
        return collected.size();
    }

    Changes take() {
        Changes taken = collected;
        collected = new Changes();
        return taken;
    }

    void accept(Event event) throws SQLException {
        EventHeaderV4 header = event.getHeader();
        Changes changes = new Changes();
        boolean isBoundary = interpret(event, changes);
        if (changes.size() > 0) {
            collected.addAll(changes);
            transaction.addAll(changes);
            lastChange = new Commit(resumeAt.at(Math.max(header.getNextPosition(), resumeAt.offset() + 1)), gtid);
        }
        // Events inside a transaction may have no position.
        if (isBoundary && header.getNextPosition() > 0) {
            resumeAt = resumeAt.at(header.getNextPosition());
            statementTables.clear();
            transaction = new Changes();
        }
    }

    /** Returns whether reading can resume after the event. */
    private boolean interpret(Event event, Changes changes) throws SQLException {
        EventHeaderV4 header = event.getHeader();
        switch (header.getEventType()) {
            case ROTATE -> {
                RotateEventData next = event.getData();
                if (!next.getBinlogFilename().equals(resumeAt.file())) {
                    resumeAt = new Position(next.getBinlogPosition(), 0, resumeAt.server(), next.getBinlogFilename());
                }
            }
            case FORMAT_DESCRIPTION -> {
                if (resumeAt.fileCreated() != 0 && resumeAt.fileCreated() != header.getTimestamp()) {
                    throw new Gap("the binlog was reset");
                }
                resumeAt = new Position(resumeAt.offset(), header.getTimestamp(), resumeAt.server(), resumeAt.file());
            }
            case GTID -> gtid = event.<GtidEventData>getData().getMySqlGtid();
            case GTID_TAGGED -> gtid = event.<GtidTaggedEventData>getData().getMySqlGtid();
            case ANONYMOUS_GTID -> gtid = null;
            case TABLE_MAP -> {
                TableMapEventData table = event.getData();
                statementTables.put(table.getTableId(), table);
            }
            case QUERY -> {
                return statement(event.<QueryEventData>getData().getSql(), changes);
            }
            case TRANSACTION_PAYLOAD -> {
                for (Event inner : event.<TransactionPayloadEventData>getData().getUncompressedEvents()) {
                    interpret(inner, changes);
                }
                return true;
            }
            case XA_PREPARE -> {
                if (event.<XAPrepareEventData>getData().isOnePhase()) {
                    prepared.values().remove(transaction);
                }
                return true;
            }
            case XID -> {
                return true;
            }
            case PARTIAL_UPDATE_ROWS_EVENT -> {
                for (TableMapEventData table : statementTables.values()) {
                    clearUsersOf(watched(table), changes);
                }
            }
            case INCIDENT, EXECUTE_LOAD_QUERY, UNKNOWN -> {
                if ((header.getFlags() & IGNORABLE_FLAG) == 0) {
                    LOG.warn(
                            "The binlog has an event that names no rows ({}), so the mapped caches are cleared",
                            header.getEventType());
                    changes.clearAll(mappings);
                }
            }
            default -> rows(RowChanges.of(event.getData()), changes);
        }
        return false;
    }

    private void rows(@Nullable RowChanges rows, Changes changes) throws SQLException {
        if (rows == null) {
            return;
        }
        TableMapEventData logged = requireNonNull(statementTables.get(rows.tableId()), "rows without a table");
        Schema.Watched table = watched(logged);
        // The log can have more columns: hidden ones come last.
        if (table != null && !table.columns().isEmpty() && table.columns().size() <= logged.getColumnTypes().length) {
            rows.addTo(changes, table);
        } else {
            clearUsersOf(table, changes);
        }
    }

    /** A table gets a new id when it is altered, also by a statement that was kept out of the log. */
    private Schema.@Nullable Watched watched(TableMapEventData logged) throws SQLException {
        Table table = new Table(logged.getDatabase(), logged.getTable());
        if (schemaMayHaveChanged
                || (schema.find(table) != null
                        && !Objects.equals(tableIds.put(table, logged.getTableId()), logged.getTableId()))) {
            schema = new Schema(database, mappings);
            schemaMayHaveChanged = false;
        }
        return schema.find(table);
    }

    private static void clearUsersOf(Schema.@Nullable Watched table, Changes changes) {
        if (table != null) {
            changes.clearAll(table.mappings());
            table.dependents().forEach(dependent -> changes.clear(dependent.cache()));
        }
    }

    private boolean statement(String sql, Changes changes) {
        if (sql.startsWith("XA ")) {
            return distributed(sql.split(" ", 3), changes);
        }
        if (HARMLESS.matcher(sql).lookingAt()) {
            return sql.equals("COMMIT") || sql.equals("ROLLBACK");
        }
        // It changes a schema, or comes from a session that logs statements. Either way it names what it touches.
        boolean dropsDatabase = DROPS_DATABASE.matcher(sql).find();
        schema.tables().forEach((table, watched) -> {
            if (mentions(sql, table.name()) || (dropsDatabase && mentions(sql, table.database()))) {
                clearUsersOf(watched, changes);
                schemaMayHaveChanged = true;
            }
        });
        return true;
    }

    private static boolean mentions(String sql, String name) {
        return Pattern.compile("(?iu)(?<![\\w$])" + Pattern.quote(name) + "(?![\\w$])")
                .matcher(sql)
                .find();
    }

    private boolean distributed(String[] words, Changes changes) {
        String id = words[words.length - 1];
        switch (words[1]) {
            case "END" -> {
                if (prepared.size() < MAX_PREPARED) {
                    prepared.put(id, transaction);
                }
            }
            case "COMMIT" -> {
                Changes known = prepared.remove(id);
                if (known == null) {
                    changes.clearAll(mappings);
                } else {
                    changes.addAll(known);
                }
                return true;
            }
            case "ROLLBACK" -> {
                prepared.remove(id);
                return true;
            }
            default -> {}
        }
        return false;
    }
}
