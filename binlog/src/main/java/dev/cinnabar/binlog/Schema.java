package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.cache.Cache;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables that matter, as they are now. A reader that is behind may meet rows of an older shape and invalidate wrong
 * keys, but then the statement that changed the shape is still to come, and clears the cache.
 */
final class Schema {
    private final Map<Table, Watched> tables = new HashMap<>();

    /** InnoDB does not log the rows that a cascade changes, so the parent's change clears the child's cache. */
    record Dependent(Database.Cascade cascade, Cache<Object, ?> cache) {}

    record Watched(Map<String, Column> columns, List<Mapping> mappings, List<Dependent> dependents) {}

    Schema(Database database, List<Mapping> mappings) throws SQLException {
        for (Mapping mapping : mappings) {
            watch(database, mapping.table()).mappings.add(mapping);
            watchAncestors(database, mapping.table(), mapping.cache(), new HashSet<>());
        }
    }

    private Watched watch(Database database, Table table) throws SQLException {
        Watched watched = tables.get(table.folded());
        if (watched == null) {
            watched = new Watched(database.columns(table), new ArrayList<>(), new ArrayList<>());
            tables.put(table.folded(), watched);
        }
        return watched;
    }

    private void watchAncestors(Database database, Table child, Cache<Object, ?> cache, Set<Table> seen)
            throws SQLException {
        if (seen.add(child) && !watch(database, child).columns.isEmpty()) {
            for (Database.Cascade cascade : database.cascades(child)) {
                watch(database, cascade.parent()).dependents.add(new Dependent(cascade, cache));
                watchAncestors(database, cascade.parent(), cache, seen);
            }
        }
    }

    @Nullable
    Watched find(Table table) {
        return tables.get(table.folded());
    }

    Map<Table, Watched> tables() {
        return tables;
    }
}
