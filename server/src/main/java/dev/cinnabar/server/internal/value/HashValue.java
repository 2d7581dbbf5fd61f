package dev.cinnabar.server.internal.value;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.store.Database;
import dev.cinnabar.server.internal.store.Entry;
import dev.cinnabar.server.internal.store.KeyEvent;
import dev.cinnabar.server.internal.store.Keyspace;
import dev.cinnabar.server.internal.store.Table;
import dev.cinnabar.server.internal.store.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hash. While packed it keeps its fields in the order in which they were added, as Valkey does. Once a field has a
 * deadline it is an {@link ExpiringTable}, and a field that has expired but is still stored counts as absent.
 */
public final class HashValue extends KeyedValue {
    /** The {@link #deadline} of a field that does not exist. */
    public static final long ABSENT = -2;
    /** In place of a new deadline: the one that the field has. */
    public static final long KEEP = -1;

    private static final KeyEvent FOUND_EXPIRED = KeyEvent.Kind.HASH.event("hexpired");

    public HashValue(Entry entry) {
        super(entry);
    }

    public static @Nullable HashValue of(@Nullable Entry entry) {
        return entry == null ? null : new HashValue(entry);
    }

    /** Finds the hash for writing, or creates it. The caller must then add a field. */
    public static HashValue open(Database database, Bytes key) {
        Entry entry = database.write(key, ValueType.HASH);
        return new HashValue(entry == null ? Packed.create(database, null, key, ValueType.HASH) : entry);
    }

    /** A view of the field's value. */
    public @Nullable Bytes get(Bytes field) {
        if (large instanceof ExpiringTable fields) {
            long found = findAlive(fields, field);
            return found == Table.NONE ? null : fields.value(found);
        }
        if (large != null) {
            long found = large.table.find(field);
            return found == Table.NONE ? null : large.table.value(found, new Bytes());
        }
        int at = Packed.find(entry, field, true);
        if (at == Packed.ABSENT) {
            return null;
        }
        Bytes value = new Bytes();
        Packed.read(entry.array(), at + Packed.size(field.length()), value);
        return value;
    }

    /** The last Unix millisecond in which the field lives, {@link Table#NEVER} or {@link #ABSENT}. */
    public long deadline(Bytes field) {
        if (large instanceof ExpiringTable fields) {
            long found = findAlive(fields, field);
            return found == Table.NONE ? ABSENT : fields.deadline(found);
        }
        return contains(field) ? Table.NEVER : ABSENT;
    }

    /** Sets the deadline of a field that exists. */
    public void setDeadline(Bytes field, long deadline) {
        ExpiringTable fields = expiring();
        fields.setDeadline(fields.table.find(field), deadline);
    }

    /** Sets a field with a deadline, {@link Table#NEVER} or {@link #KEEP}, and returns whether it is new. */
    public boolean put(Bytes field, Bytes value, long deadline) {
        if (!(large instanceof ExpiringTable) && (deadline == KEEP || deadline == Table.NEVER)) {
            return put(field, value);
        }
        ExpiringTable fields = expiring();
        long found = fields.table.find(field);
        boolean absent = found == Table.NONE || reportIfExpired(fields, found, field);
        long kept = absent ? Table.NEVER : fields.deadline(found);
        fields.put(found, field, value, deadline == KEEP ? kept : deadline);
        return absent;
    }

    /** Adds a field as it was saved, even if its time has passed. Returns false if the field is there already. */
    public boolean restore(Bytes field, Bytes value, long deadline) {
        ExpiringTable fields = expiring();
        boolean absent = fields.table.find(field) == Table.NONE;
        if (absent) {
            fields.put(Table.NONE, field, value, deadline);
        }
        return absent;
    }

    @Override
    public int size() {
        return large instanceof ExpiringTable fields ? fields.sizeAt(now()) : super.size();
    }

    @Override
    public boolean contains(Bytes field) {
        return large instanceof ExpiringTable fields ? findAlive(fields, field) != Table.NONE : super.contains(field);
    }

    @Override
    public boolean remove(Bytes field) {
        if (!(large instanceof ExpiringTable fields)) {
            return super.remove(field);
        }
        long found = fields.table.find(field);
        // An expired last field is left to the next lookup, which deletes the key with it.
        if (found == Table.NONE || (fields.size() == 1 && fields.deadline(found) < now())) {
            return false;
        }
        entry.edit();
        boolean expired = reportIfExpired(fields, found, field);
        fields.remove(found);
        return !expired;
    }

    @Override
    public KeyedCursor cursor() {
        return large instanceof ExpiringTable fields ? fields.cursorAt(now()) : super.cursor();
    }

    @Override
    public KeyedCursor page(int from, int count) {
        if (!(large instanceof ExpiringTable fields)) {
            return super.page(from, count);
        }
        TableCursor cursor = fields.cursorAt(now());
        cursor.page(from, count);
        return cursor;
    }

    private long findAlive(ExpiringTable fields, Bytes field) {
        long found = fields.table.find(field);
        return found == Table.NONE || fields.deadline(found) < now() ? Table.NONE : found;
    }

    /** A replica takes an expired field for alive, so it has to be told before the field is written over. */
    private boolean reportIfExpired(ExpiringTable fields, long found, Bytes field) {
        boolean expired = fields.deadline(found) < now();
        if (expired) {
            entry.reportExpired(List.of(field), FOUND_EXPIRED);
        }
        return expired;
    }

    /** The time by which fields are judged. */
    private long now() {
        Keyspace keyspace = entry.database().keyspace();
        return keyspace.expiry() == Keyspace.Expiry.IGNORE ? ExpiringTable.BEGINNING : keyspace.now();
    }

    /** The fields, ready to be changed and to take deadlines. */
    private ExpiringTable expiring() {
        Table table = table();
        return large instanceof ExpiringTable fields ? fields : become(new ExpiringTable(table));
    }

    /** Sets a field with no deadline, and returns whether it is new. */
    public boolean put(Bytes field, Bytes value) {
        if (large instanceof ExpiringTable) {
            return put(field, value, Table.NEVER);
        }
        if (large == null) {
            int at = Packed.find(entry, field, true);
            int count = Packed.count(entry) + (at == Packed.ABSENT ? 1 : 0);
            if (limits().hash().allows(count, Math.max(field.length(), value.length()))) {
                putPacked(at, field, value);
                return at == Packed.ABSENT;
            }
        }
        return table().put(field, value);
    }

    private void putPacked(int at, Bytes field, Bytes value) {
        int fieldBytes = Packed.size(field.length());
        int valueBytes = Packed.size(value.length());
        if (at == Packed.ABSENT) {
            int room = entry.splice(entry.length(), 0, fieldBytes + valueBytes);
            Packed.write(entry.array(), Packed.write(entry.array(), room, field), value);
            Packed.addToCount(entry, 1);
            return;
        }
        int valueAt = at + fieldBytes;
        int valueEnd = Packed.skip(entry.array(), valueAt);
        if (valueEnd - valueAt != valueBytes) {
            valueAt = Packed.splice(entry, valueAt, valueEnd, valueBytes);
        }
        Packed.write(entry.edit(), valueAt, value);
    }

    /** The table of fields, ready to be changed. A packed hash is converted. */
    private Table table() {
        entry.edit();
        if (large != null) {
            return large.table;
        }
        LargeTable converted = new LargeTable();
        for (Cursor cursor = cursor(); cursor.next(); ) {
            converted.table.put(cursor.member(), cursor.value());
        }
        return become(converted).table;
    }
}
