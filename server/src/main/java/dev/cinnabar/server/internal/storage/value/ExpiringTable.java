package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/**
 * A hash in which fields may expire. Such a field is tagged, and its deadline follows its value. Other fields are stored
 * as in any large hash, so one becomes this without being copied.
 */
final class ExpiringTable extends LargeTable implements ExpiringFields {
    private static final int EXPIRING = 1;

    private int expiringFields;

    ExpiringTable(Table table) {
        super(table);
    }

    /** A table with the fields that are left in a cursor. */
    static ExpiringTable of(Cursor cursor) {
        ExpiringTable fields = new ExpiringTable(new Table());
        while (cursor.next()) {
            fields.put(Table.NONE, cursor.member(), cursor.value(), cursor.deadline());
        }
        return fields;
    }

    @Override
    public long find(Bytes name) {
        return table.find(name);
    }

    @Override
    public long deadline(long entry) {
        return table.tag(entry) == EXPIRING
                ? LittleEndian.getLong(table.array(entry), table.valueOffset(entry) + valueLength(entry))
                : Table.NEVER;
    }

    @Override
    public Bytes value(long entry) {
        return new Bytes(table.array(entry), table.valueOffset(entry), valueLength(entry));
    }

    @Override
    public void put(long found, Bytes field, Bytes value, long deadline) {
        long entry = found == Table.NONE
                ? table.insert(field, 0, value.length() + (deadline == Table.NEVER ? 0 : Long.BYTES))
                : table.splice(found, 0, valueLength(found), value.length());
        value.copyTo(table.array(entry), table.valueOffset(entry));
        setDeadline(entry, value.length(), deadline);
    }

    @Override
    public void setDeadline(long entry, long deadline) {
        setDeadline(entry, valueLength(entry), deadline);
    }

    private void setDeadline(long before, int valueLength, long deadline) {
        long previous = deadline(before);
        boolean expires = deadline != Table.NEVER;
        long entry =
                table.splice(before, valueLength, table.valueLength(before) - valueLength, expires ? Long.BYTES : 0);
        table.setTag(entry, expires ? EXPIRING : 0);
        if (expires) {
            LittleEndian.putLong(table.array(entry), table.valueOffset(entry) + valueLength, deadline);
        }
        if (deadline < previous || (!expires && previous != Table.NEVER)) {
            table.setDeadline(entry, deadline);
        }
        dueAt = Math.min(dueAt, deadline);
        count((expires ? 1 : 0) - (previous == Table.NEVER ? 0 : 1));
    }

    @Override
    public boolean remove(Bytes field) {
        long entry = table.find(field);
        if (entry != Table.NONE) {
            remove(entry);
        }
        return entry != Table.NONE;
    }

    @Override
    public void remove(long entry) {
        count(table.tag(entry) == EXPIRING ? -1 : 0);
        table.remove(entry);
    }

    /** Counts the live fields. It examines all fields if expired ones may be left. */
    @Override
    public int sizeAt(long now) {
        if (dueAt >= now) {
            return table.size();
        }
        int alive = 0;
        long earliest = Table.NEVER;
        for (Cursor cursor = cursor(); cursor.next(); ) {
            alive += cursor.deadline() >= now ? 1 : 0;
            earliest = Math.min(earliest, cursor.deadline());
        }
        dueAt = earliest;
        return alive;
    }

    @Override
    protected int removeExpired(long now, List<Bytes> removed) {
        LongList due = new LongList();
        int examined = table.sweep(now, this::deadline, due);
        for (int i = 0; i < due.size(); i++) {
            removed.add(table.key(due.get(i), new Bytes()).copy());
            remove(due.get(i));
        }
        if (examined == 0 && expiringFields > 0) {
            dueAt = table.earliestDeadline();
        }
        return examined;
    }

    @Override
    public KeyedCursor cursor() {
        return cursorAt(BEGINNING);
    }

    @Override
    public TableCursor cursorAt(long now) {
        return new AliveCursor(now);
    }

    @Override
    public ExpiringTable copy() {
        return of(cursor());
    }

    @Override
    public Frozen freeze(Consumer<Cursor> sink) {
        return freeze(cursorAt(BEGINNING), sink);
    }

    private int valueLength(long entry) {
        return table.valueLength(entry) - (table.tag(entry) == EXPIRING ? Long.BYTES : 0);
    }

    private void count(int change) {
        expiringFields += change;
        if (expiringFields == 0) {
            dueAt = Table.NEVER;
        }
    }

    private final class AliveCursor extends TableCursor {
        private static final int MAX_MISSES = 64;

        private final long now;
        /** Filled only if nearly all fields have expired, so that picking at random seldom finds another. */
        private final LongList alive = new LongList();

        AliveCursor(long now) {
            super(table);
            this.now = now;
        }

        @Override
        public boolean next() {
            while (super.next()) {
                if (deadline() >= now) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public void jumpToRandom() {
            for (int misses = 0; alive.size() == 0 && misses < MAX_MISSES; misses++) {
                super.jumpToRandom();
                if (deadline() >= now) {
                    return;
                }
            }
            if (alive.size() == 0) {
                for (TableCursor all = cursorAt(now); all.next(); ) {
                    alive.add(all.entry());
                }
            }
            moveTo(alive.get(ThreadLocalRandom.current().nextInt(alive.size())));
        }

        @Override
        public Bytes value() {
            return ExpiringTable.this.value(entry());
        }

        @Override
        public long deadline() {
            return ExpiringTable.this.deadline(entry());
        }
    }
}
