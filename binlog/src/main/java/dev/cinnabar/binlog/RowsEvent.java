package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one event inserts, updates or deletes. Each is cut into its cells, and only those of key columns are
 * decoded. An image holds the columns that the server's binlog_row_image asks for.
 */
final class RowsEvent {
    private static final Set<EventType> WITH_EXTRA_DATA =
            Set.of(EventType.EXT_WRITE_ROWS, EventType.EXT_UPDATE_ROWS, EventType.EXT_DELETE_ROWS);

    private final EventType type;
    private final ByteBuffer body;
    private final long tableId;

    /** A cell is null if the column is NULL or left out. */
    private record Image(Map<String, MysqlColumn> columns, BitSet included, List<@Nullable ByteBuffer> cells)
            implements Mapping.Image {
        @Override
        public @Nullable KeyVariants get(String name) {
            MysqlColumn column = columns.get(name);
            if (column == null || !included.get(column.index())) {
                return null;
            }
            ByteBuffer cell = cells.get(column.index());
            return cell == null ? KeyVariants.NULL : column.read(cell.duplicate());
        }

        boolean mayDifferFrom(Image before, String name) {
            MysqlColumn column = columns.get(name);
            if (column == null) {
                return true;
            }
            int index = column.index();
            return included.get(index)
                    && !(before.included.get(index) && Objects.equals(cells.get(index), before.cells.get(index)));
        }
    }

    RowsEvent(EventType type, ByteBuffer body) {
        this.type = type;
        this.body = body;
        tableId = Cells.littleEndian(body, 6);
    }

    static boolean isOne(EventType type) {
        return EventType.isRowMutation(type) || type == EventType.PARTIAL_UPDATE_ROWS_EVENT;
    }

    long tableId() {
        return tableId;
    }

    /** Throws if the rows do not fit the table, as when it has changed since. Some keys may have been added by then. */
    void addTo(Changes changes, TableMap logged, MysqlSchema.Watched table) {
        if (type == EventType.PARTIAL_UPDATE_ROWS_EVENT || table.columns().isEmpty()) {
            table.clearCaches(changes);
            return;
        }
        // The log can have more columns than the definition: hidden ones come last.
        List<TableMap.Layout> layouts = logged.layouts(table.columns().values());
        body.position(body.position() + 2); // Flags.
        if (WITH_EXTRA_DATA.contains(type)) {
            Cells.take(body, Cells.littleEndian(body, 2) - 2);
        }
        int count = Cells.packedInt(body);
        BitSet inBefore = EventType.isWrite(type) ? null : bits(count);
        BitSet inAfter = EventType.isDelete(type) ? null : bits(count);
        do {
            int start = body.position();
            Image before = inBefore == null ? null : image(table, layouts, inBefore);
            Image after = inAfter == null ? null : image(table, layouts, inAfter);
            if (body.position() == start) {
                // A minimal image of a row of defaults is empty, so the rows cannot even be counted.
                table.clearCaches(changes);
                return;
            }
            table.mappings().forEach(mapping -> mapping.addRow(changes, before, after));
            for (MysqlSchema.Dependent dependent : table.dependents()) {
                if (before != null && cascades(dependent.cascade(), before, after)) {
                    changes.clear(dependent.cache());
                }
            }
        } while (body.hasRemaining());
    }

    private static boolean cascades(MysqlDatabase.Cascade cascade, Image before, @Nullable Image after) {
        return after == null
                ? cascade.onDelete()
                : cascade.onUpdate() && after.mayDifferFrom(before, cascade.parentColumn());
    }

    private Image image(MysqlSchema.Watched table, List<TableMap.Layout> layouts, BitSet included) {
        BitSet nulls = bits(included.cardinality());
        List<@Nullable ByteBuffer> cells = new ArrayList<>(layouts.size());
        int present = 0;
        for (TableMap.Layout layout : layouts) {
            cells.add(included.get(cells.size()) && !nulls.get(present++) ? layout.take(body) : null);
        }
        return new Image(table.columns(), included, cells);
    }

    private BitSet bits(int count) {
        return BitSet.valueOf(Cells.take(body, (count + 7L) / 8)).get(0, count);
    }
}
