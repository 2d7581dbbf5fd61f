package dev.cinnabar.search.internal.index;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.expression.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/** The results of aggregations that clients read in parts. Each holds the rest of its rows, as of the time of its query. */
public final class Cursors {
    public static final int MAX_PER_INDEX = 128;

    /** The rows that are left, and how many to give at a time. */
    public static final class Cursor {
        private final long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        private final Index index;
        private final Deque<Row> rows;
        private final long total;
        private final long maxIdleMillis;
        private int count;
        private long bytes;
        private long idleUntil;

        public Cursor(Index index, List<Row> rows, long total, int count, long maxIdleMillis) {
            this.index = index;
            this.rows = new ArrayDeque<>(rows);
            this.total = total;
            this.count = count;
            this.maxIdleMillis = maxIdleMillis;
            bytes = rows.stream().mapToLong(Row::bytes).sum();
        }
    }

    /** Some rows, and the cursor for the rest or 0. */
    public record Batch(long total, List<Row> rows, long cursor) {}

    private final Map<Long, Cursor> open = new HashMap<>();
    private long bytes;

    /** Returns a new cursor's first rows. */
    public Batch open(Cursor cursor, long now) {
        if (cursor.rows.size() >= cursor.count && count(cursor.index) >= MAX_PER_INDEX) {
            throw Errors.of("Too many cursors allocated for index");
        }
        open.put(cursor.id, cursor);
        bytes += cursor.bytes;
        return read(cursor.index, cursor.id, 0, now);
    }

    /** Reads as many rows as last time, unless {@code count} is positive. A cursor ends with the first batch that is short. */
    public Batch read(Index index, long id, int count, long now) {
        Cursor cursor = find(index, id, "Cursor not found, id: " + id);
        cursor.count = count > 0 ? count : cursor.count;
        cursor.idleUntil = now + cursor.maxIdleMillis;
        List<Row> rows = new ArrayList<>();
        while (rows.size() < cursor.count && !cursor.rows.isEmpty()) {
            Row row = cursor.rows.remove();
            long size = row.bytes();
            cursor.bytes -= size;
            bytes -= size;
            rows.add(row);
        }
        if (rows.size() < cursor.count) {
            delete(index, id);
            return new Batch(cursor.total, rows, 0);
        }
        return new Batch(cursor.total, rows, id);
    }

    public void delete(Index index, long id) {
        bytes -= find(index, id, "Cursor does not exist").bytes;
        open.remove(id);
    }

    private Cursor find(Index index, long id, String otherwise) {
        Cursor cursor = open.get(id);
        if (cursor == null || !cursor.index.equals(index)) {
            throw Errors.of(otherwise);
        }
        return cursor;
    }

    public long count() {
        return open.size();
    }

    public long count(Index index) {
        return open.values().stream()
                .filter(cursor -> cursor.index.equals(index))
                .count();
    }

    void removeIdle(long now) {
        removeIf(cursor -> cursor.idleUntil < now);
    }

    void removeAll(Index index) {
        removeIf(cursor -> cursor.index.equals(index));
    }

    private void removeIf(Predicate<Cursor> unwanted) {
        open.values().stream().filter(unwanted).toList().forEach(cursor -> delete(cursor.index, cursor.id));
    }

    long bytes() {
        return bytes;
    }
}
