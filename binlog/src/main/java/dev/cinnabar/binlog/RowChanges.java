package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import dev.cinnabar.toolkit.internal.KeyText;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rows of one event. An image holds only the columns that the server's binlog_row_image asks for. */
record RowChanges(long tableId, List<Row> rows) {
    private static final Logger LOG = LoggerFactory.getLogger(RowChanges.class);

    record Image(BitSet included, List<@Nullable Serializable> values) {
        Image(BitSet included, Serializable[] values) {
            this(included, Arrays.asList(values));
        }

        boolean has(Column column) {
            return included.get(column.index());
        }

        @Nullable
        Serializable get(Column column) {
            return values.get(included.get(0, column.index()).cardinality());
        }
    }

    record Row(@Nullable Image before, @Nullable Image after) {}

    static @Nullable RowChanges of(@Nullable EventData data) {
        if (data instanceof WriteRowsEventData insert) {
            return new RowChanges(
                    insert.getTableId(),
                    insert.getRows().stream()
                            .map(row -> new Row(null, new Image(insert.getIncludedColumns(), row)))
                            .toList());
        } else if (data instanceof DeleteRowsEventData delete) {
            return new RowChanges(
                    delete.getTableId(),
                    delete.getRows().stream()
                            .map(row -> new Row(new Image(delete.getIncludedColumns(), row), null))
                            .toList());
        } else if (data instanceof UpdateRowsEventData update) {
            return new RowChanges(
                    update.getTableId(),
                    update.getRows().stream()
                            .map(row -> new Row(
                                    new Image(update.getIncludedColumnsBeforeUpdate(), row.getKey()),
                                    new Image(update.getIncludedColumns(), row.getValue())))
                            .toList());
        }
        return null;
    }

    void addTo(Changes changes, Schema.Watched table) {
        for (Mapping mapping : table.mappings()) {
            try {
                if (mapping.columns().isEmpty() || !addKeys(changes, mapping, table.columns())) {
                    changes.clear(mapping.cache());
                }
            } catch (RuntimeException e) {
                LOG.warn("Cannot make a key for {}, so the cache is cleared", mapping, e);
                changes.clear(mapping.cache());
            }
        }
        for (Schema.Dependent dependent : table.dependents()) {
            Database.Cascade cascade = dependent.cascade();
            if (rows.stream()
                    .anyMatch(row -> cascades(row, cascade, table.columns().get(cascade.parentColumn())))) {
                changes.clear(dependent.cache());
            }
        }
    }

    private static boolean cascades(Row row, Database.Cascade cascade, @Nullable Column referenced) {
        if (row.before == null || row.after == null) {
            return row.after == null && cascade.onDelete();
        }
        return cascade.onUpdate()
                && (referenced == null
                        || (row.after.has(referenced)
                                && !(row.before.has(referenced)
                                        && Objects.deepEquals(row.before.get(referenced), row.after.get(referenced)))));
    }

    /** Returns false if a key cannot be known. */
    private boolean addKeys(Changes changes, Mapping mapping, Map<String, Column> columns) {
        for (Row row : rows) {
            if ((row.before != null && !addKey(changes, mapping, columns, row.before, row.before))
                    || (row.after != null
                            && !addKey(
                                    changes,
                                    mapping,
                                    columns,
                                    row.after,
                                    row.before == null ? row.after : row.before))) {
                return false;
            }
        }
        return true;
    }

    private static boolean addKey(
            Changes changes, Mapping mapping, Map<String, Column> columns, Image image, Image unchanged) {
        List<@Nullable Object> values = new ArrayList<>();
        for (String name : mapping.columns()) {
            Column column = columns.get(name);
            if (column == null || !(image.has(column) || unchanged.has(column))) {
                return false;
            }
            values.add(column.read((image.has(column) ? image : unchanged).get(column)));
        }
        Object key = mapping.key().apply(values);
        if (key != null) {
            changes.invalidate(mapping.cache(), KeyText.of(key));
        }
        return true;
    }
}
