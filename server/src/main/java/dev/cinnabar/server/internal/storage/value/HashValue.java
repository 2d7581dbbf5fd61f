package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hash. While packed it keeps its fields in the order in which they were added, as Valkey does. Once a field has a
 * deadline it has {@link ExpiringFields}, and a field that has expired but is still stored counts as absent.
 */
public final class HashValue extends KeyedValue {
    /** The {@link #deadline} of a field that does not exist. */
    public static final long ABSENT = -2;
    /** In place of a new deadline: the one that the field has. */
    public static final long KEEP = -1;

    private static final KeyEvent FOUND_EXPIRED = KeyEvent.Kind.HASH.event("hexpired");

    private @Nullable ExpiringFields timed;

    public HashValue(Entry entry) {
        super(entry);
        timed = large instanceof ExpiringTable table
                ? table
                : entry.holdsTimedFields() ? new PackedFields(entry) : null;
    }

    public static @Nullable HashValue of(@Nullable Entry entry) {
        return entry == null ? null : new HashValue(entry);
    }

    /** Finds the hash for writing, or creates it. The caller must then add a field. */
    public static HashValue open(Database database, Bytes key) {
        Entry entry = database.write(key, ValueType.HASH);
        return new HashValue(entry == null ? Packed.create(database, null, key, ValueType.HASH) : entry);
    }

    /** Takes the large form at once if that many fields, about to be set, would need it. */
    public void expect(int fields) {
        if (timed == null && fields > 1 && !limits().hash().allows(fields, 0)) {
            table();
        }
    }

    /** A view of the field's value. */
    public @Nullable Bytes get(Bytes field) {
        if (timed != null) {
            long found = findAlive(timed, field);
            return found == Table.NONE ? null : timed.value(found);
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
        if (timed != null) {
            long found = findAlive(timed, field);
            return found == Table.NONE ? ABSENT : timed.deadline(found);
        }
        return contains(field) ? Table.NEVER : ABSENT;
    }

    /** Sets the deadline of a field that exists. */
    public void setDeadline(Bytes field, long deadline) {
        ExpiringFields fields = expiring();
        fields.setDeadline(fields.find(field), deadline);
    }

    /** Sets a field with a deadline, {@link Table#NEVER} or {@link #KEEP}, and returns whether it is new. */
    public boolean put(Bytes field, Bytes value, long deadline) {
        if (timed == null && (deadline == KEEP || deadline == Table.NEVER)) {
            return put(field, value);
        }
        ExpiringFields fields = expiring();
        long found = fields.find(field);
        boolean absent = found == Table.NONE || reportIfExpired(fields, found, field);
        long kept = absent ? Table.NEVER : fields.deadline(found);
        store(fields, found, field, value, deadline == KEEP ? kept : deadline);
        return absent;
    }

    /** Adds a field as it was saved, even if its time has passed. Returns false if the field is there already. */
    public boolean restore(Bytes field, Bytes value, long deadline) {
        ExpiringFields fields = expiring();
        boolean absent = fields.find(field) == Table.NONE;
        if (absent) {
            store(fields, Table.NONE, field, value, deadline);
        }
        return absent;
    }

    private void store(ExpiringFields fields, long found, Bytes field, Bytes value, long deadline) {
        if (!(fields instanceof PackedFields packed) || packed.hasRoomFor(found, field, value)) {
            fields.put(found, field, value, deadline);
        } else if (deadline == Table.NEVER && entry.fieldsDueAt() == Table.NEVER) {
            Table plain = table();
            timed = null;
            plain.put(field, value);
        } else {
            timed = become(ExpiringTable.of(storedFields()));
            timed.put(timed.find(field), field, value, deadline);
        }
    }

    @Override
    public int size() {
        return timed == null ? super.size() : timed.sizeAt(now());
    }

    @Override
    public boolean contains(Bytes field) {
        return timed == null ? super.contains(field) : findAlive(timed, field) != Table.NONE;
    }

    @Override
    public boolean remove(Bytes field) {
        if (timed == null) {
            return super.remove(field);
        }
        long found = timed.find(field);
        // An expired last field is left to the next lookup, which deletes the key with it.
        if (found == Table.NONE || (entry.size() == 1 && timed.deadline(found) < now())) {
            return false;
        }
        entry.edit();
        boolean expired = reportIfExpired(timed, found, field);
        timed.remove(found);
        return !expired;
    }

    @Override
    public KeyedCursor cursor() {
        return timed == null ? super.cursor() : timed.cursorAt(now());
    }

    /** As {@link #cursor}, with the fields whose time has passed. */
    public Cursor storedFields() {
        return timed == null ? super.cursor() : timed.cursorAt(ExpiringFields.BEGINNING);
    }

    @Override
    public KeyedCursor page(int from, int count) {
        KeyedCursor cursor = cursor();
        if (cursor instanceof TableCursor inTable) {
            inTable.page(from, count);
        }
        return cursor;
    }

    private long findAlive(ExpiringFields fields, Bytes field) {
        long found = fields.find(field);
        return found == Table.NONE || fields.deadline(found) < now() ? Table.NONE : found;
    }

    /** A replica takes an expired field for alive, so it has to be told before the field is written over. */
    private boolean reportIfExpired(ExpiringFields fields, long found, Bytes field) {
        boolean expired = fields.deadline(found) < now();
        if (expired) {
            entry.reportExpired(List.of(field), FOUND_EXPIRED);
        }
        return expired;
    }

    /** The time by which fields are judged. */
    private long now() {
        Keyspace keyspace = entry.database().keyspace();
        return keyspace.expiry() == Keyspace.Expiry.IGNORE ? ExpiringFields.BEGINNING : keyspace.now();
    }

    /** The fields, ready to be changed and to take deadlines. */
    private ExpiringFields expiring() {
        entry.edit();
        if (timed == null) {
            PackedFields packed = PackedFields.convert(this);
            large = packed == null ? large : null;
            timed = packed == null ? become(new ExpiringTable(table())) : packed;
        }
        return timed;
    }

    /** Sets a field with no deadline, and returns whether it is new. */
    public boolean put(Bytes field, Bytes value) {
        if (timed != null) {
            return put(field, value, Table.NEVER);
        }
        if (large == null) {
            int at = Packed.find(entry, field, true);
            int count = Packed.count(entry) + (at == Packed.ABSENT ? 1 : 0);
            if (limits().hash().allows(count, Math.max(field.length(), value.length()))) {
                putPacked(at, field, value);
                return at == Packed.ABSENT;
            }
            // A few fields with long values, such as a web session, take half the memory of a table in this form.
            timed = PackedFields.convert(this);
            if (timed != null) {
                return put(field, value, Table.NEVER);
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
