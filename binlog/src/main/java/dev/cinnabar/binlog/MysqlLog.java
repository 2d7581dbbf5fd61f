package dev.cinnabar.binlog;

import static java.util.Objects.requireNonNull;

import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.event.XAPrepareEventData;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the binlog's events into changes, and knows where reading can resume. A change whose keys it cannot work out
 * clears the cache.
 */
final class MysqlLog implements ChangeLog<Commit> {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogInvalidator.class);
    private static final Pattern HARMLESS =
            Pattern.compile("(?i)\\s*(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|GRANT|REVOKE|FLUSH|ANALYZE|OPTIMIZE)\\b");
    private static final Pattern DROPS_DATABASE = Pattern.compile("(?i)\\b(DROP|REPLACE)\\s+(DATABASE|SCHEMA)\\b");
    private static final int IGNORABLE_FLAG = 0x80;
    private static final int MAX_PREPARED = 100;

    private final MysqlDatabase database;
    private final EventStream stream;
    private final List<Mapping> mappings;
    private final Map<Long, TableMap> statementTables = new HashMap<>();
    private final Map<Table, Long> tableIds = new HashMap<>();

    /** An XA transaction's rows are logged when it is prepared, and must be invalidated again when it commits. */
    private final Map<String, Changes> prepared = new HashMap<>();

    private MysqlSchema schema;
    private boolean schemaMayHaveChanged;
    private Changes transaction = new Changes();
    private boolean connected;
    private long committedAtMillis;
    private Position resumeAt;
    private Commit lastChange;
    private @Nullable MySqlGtid gtid;

    /** Closing the log closes the database too. */
    MysqlLog(MysqlSource source, MysqlDatabase database, List<Mapping> mappings, Position start)
            throws SQLException, IOException {
        this.database = database;
        this.mappings = mappings;
        schema = new MysqlSchema(database, mappings);
        resumeAt = start;
        lastChange = new Commit(start, null);
        stream = EventStream.open(source, start);
    }

    @Override
    public Batch<Commit> next(Duration wait) throws SQLException, IOException, InterruptedException {
        Changes collected = new Changes();
        int events = 0;
        while (events < BATCH_SIZE && collected.size() < BATCH_SIZE) {
            Event event = stream.next(events == 0 ? wait : Duration.ZERO);
            if (event == null) {
                break;
            }
            connected = true;
            accept(event, collected);
            events++;
        }
        return new Batch<>(collected, events, lastChange, resumeAt.toString());
    }

    @Override
    public long committedAtMillis() {
        return committedAtMillis;
    }

    @Override
    public boolean isConnected() {
        return connected;
    }

    /** Commits become visible in order, so one answer covers all before it. */
    @Override
    public int countVisible(List<Commit> commits) throws SQLException, InterruptedException {
        int count = commits.size();
        while (count > 0 && !database.shows(commits.get(count - 1))) {
            count /= 2;
        }
        return count;
    }

    @Override
    public void close() throws SQLException, IOException {
        try (database) {
            stream.close();
        }
    }

    private void accept(Event event, Changes collected) throws SQLException {
        EventHeaderV4 header = event.getHeader();
        Changes changes = new Changes();
        boolean isBoundary = false;
        if (header.getEventType() == EventType.XID) {
            committedAtMillis = header.getTimestamp() + 999; // The log has whole seconds, and rounding is no lag.
        }
        try {
            isBoundary = interpret(event, changes);
        } catch (GapException gap) {
            throw gap;
        } catch (IOException | RuntimeException e) {
            LOG.warn("An event after {} cannot be read, so the mapped caches are cleared", resumeAt, e);
            changes.clearAll(mappings);
        }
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
    private boolean interpret(Event event, Changes changes) throws SQLException, IOException {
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
                    throw new GapException("the binlog was reset");
                }
                resumeAt = new Position(resumeAt.offset(), header.getTimestamp(), resumeAt.server(), resumeAt.file());
            }
            case GTID -> gtid = event.<GtidEventData>getData().getMySqlGtid();
            case GTID_TAGGED -> gtid = event.<GtidTaggedEventData>getData().getMySqlGtid();
            case ANONYMOUS_GTID -> gtid = null;
            case TABLE_MAP -> {
                TableMap table = new TableMap(EventDecoder.body(event));
                statementTables.put(table.id(), table);
            }
            case QUERY -> {
                return statement(event.<QueryEventData>getData().getSql(), changes);
            }
            case TRANSACTION_PAYLOAD -> {
                EventDecoder decoder = new EventDecoder();
                try (ByteArrayInputStream events = EventDecoder.decompress(event)) {
                    for (Event inner = decoder.nextEvent(events); inner != null; inner = decoder.nextEvent(events)) {
                        interpret(inner, changes);
                    }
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
            case INCIDENT, EXECUTE_LOAD_QUERY, UNKNOWN -> {
                if ((header.getFlags() & IGNORABLE_FLAG) == 0) {
                    LOG.warn(
                            "The binlog has an event that names no rows ({}), so the mapped caches are cleared",
                            header.getEventType());
                    changes.clearAll(mappings);
                }
            }
            default -> {
                if (RowsEvent.isOne(header.getEventType())) {
                    rows(new RowsEvent(header.getEventType(), EventDecoder.body(event)), changes);
                }
            }
        }
        return false;
    }

    private void rows(RowsEvent rows, Changes changes) throws SQLException {
        TableMap logged = requireNonNull(statementTables.get(rows.tableId()), "rows without a table");
        MysqlSchema.Watched table = watched(logged);
        if (table != null) {
            try {
                rows.addTo(changes, logged, table);
            } catch (RuntimeException e) {
                LOG.warn("Rows of {} cannot be read, so its caches are cleared: {}", logged.table(), e.toString());
                table.clearCaches(changes);
            }
        }
    }

    /** A table gets a new id when it is altered, also by a statement that was kept out of the log. */
    private MysqlSchema.@Nullable Watched watched(TableMap logged) throws SQLException {
        Table table = logged.table();
        if (schemaMayHaveChanged
                || (schema.find(table) != null && !Objects.equals(tableIds.put(table, logged.id()), logged.id()))) {
            schema = new MysqlSchema(database, mappings);
            schemaMayHaveChanged = false;
        }
        return schema.find(table);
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
                watched.clearCaches(changes);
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
