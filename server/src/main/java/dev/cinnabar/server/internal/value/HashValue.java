package dev.cinnabar.server.internal.value;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.store.Database;
import dev.cinnabar.server.internal.store.Entry;
import dev.cinnabar.server.internal.store.Table;
import dev.cinnabar.server.internal.store.ValueType;
import org.jspecify.annotations.Nullable;

/** A hash. While packed it keeps its fields in the order in which they were added, as Valkey does. */
public final class HashValue extends KeyedValue {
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

    /** Sets a field, and returns whether it is new. */
    public boolean put(Bytes field, Bytes value) {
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
