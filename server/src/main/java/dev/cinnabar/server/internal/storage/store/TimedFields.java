package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.List;

/**
 * A small hash whose fields may expire, packed in its key's entry. After the count, each field has its deadline in eight
 * bytes, two lengths of two bytes, its name and its value. A field is known by its position in the payload.
 */
public class TimedFields {
    public static final int FIRST = Short.BYTES;

    private static final int NAME_LENGTH_AT = Long.BYTES;
    private static final int VALUE_LENGTH_AT = NAME_LENGTH_AT + Short.BYTES;
    private static final int HEADER_BYTES = VALUE_LENGTH_AT + Short.BYTES;

    protected final Entry entry;

    protected TimedFields(Entry entry) {
        this.entry = entry;
    }

    /** The bytes that a field takes. */
    public static long size(Bytes name, Bytes value) {
        return (long) HEADER_BYTES + name.length() + value.length();
    }

    /** Writes a field, and returns the position after it. */
    public static int write(byte[] array, int at, Bytes name, Bytes value, long deadline) {
        LittleEndian.putLong(array, at, deadline);
        LittleEndian.putShort(array, at + NAME_LENGTH_AT, name.length());
        LittleEndian.putShort(array, at + VALUE_LENGTH_AT, value.length());
        return value.copyTo(array, name.copyTo(array, at + HEADER_BYTES));
    }

    /** The field's position, or {@link Table#NONE}. */
    public final long find(Bytes name) {
        byte[] array = entry.array();
        for (int at = entry.offset() + FIRST, end = entry.offset() + entry.length(); at < end; at = skip(array, at)) {
            if (nameLength(array, at) == name.length() && name.isAt(array, at + HEADER_BYTES)) {
                return (long) at - entry.offset();
            }
        }
        return Table.NONE;
    }

    /** The position of the next field; after the last, the payload's length. */
    public final int after(long field) {
        return skip(entry.array(), index(field)) - entry.offset();
    }

    /** Points {@code view} at the field's name, and returns it. */
    public final Bytes name(long field, Bytes view) {
        view.wrap(entry.array(), index(field) + HEADER_BYTES, nameLength(entry.array(), index(field)));
        return view;
    }

    public final Bytes value(long field) {
        byte[] array = entry.array();
        int at = index(field);
        return new Bytes(array, at + HEADER_BYTES + nameLength(array, at), valueLength(array, at));
    }

    public final long deadline(long field) {
        return LittleEndian.getLong(entry.array(), index(field));
    }

    public final void setDeadline(long field, long deadline) {
        LittleEndian.putLong(entry.edit(), index(field), deadline);
    }

    /** Replaces the field that was found, or with {@link Table#NONE} adds one. */
    public final void put(long found, Bytes name, Bytes value, long deadline) {
        int from = found == Table.NONE ? entry.length() : (int) found;
        int at = entry.splice(from, found == Table.NONE ? 0 : after(found) - from, (int) size(name, value));
        write(entry.array(), at, name, value, deadline);
        addToCount(found == Table.NONE ? 1 : 0);
    }

    public final void remove(long field) {
        entry.splice((int) field, after(field) - (int) field, 0);
        addToCount(-1);
    }

    final void removeExpired(long now, List<Bytes> removed) {
        for (int field = FIRST; field < entry.length(); ) {
            if (deadline(field) < now) {
                Bytes name = name(field, new Bytes()).copy();
                remove(field);
                removed.add(name);
            } else {
                field = after(field);
            }
        }
    }

    static long earliestDeadline(EntryView entry) {
        byte[] array = entry.array();
        long earliest = Table.NEVER;
        for (int at = entry.offset() + FIRST, end = entry.offset() + entry.length(); at < end; at = skip(array, at)) {
            earliest = Math.min(earliest, LittleEndian.getLong(array, at));
        }
        return earliest;
    }

    private void addToCount(int change) {
        LittleEndian.putShort(entry.array(), entry.offset(), (int) entry.size() + change);
    }

    private int index(long field) {
        return entry.offset() + (int) field;
    }

    private static int skip(byte[] array, int at) {
        return at + HEADER_BYTES + nameLength(array, at) + valueLength(array, at);
    }

    private static int nameLength(byte[] array, int at) {
        return LittleEndian.getUnsignedShort(array, at + NAME_LENGTH_AT);
    }

    private static int valueLength(byte[] array, int at) {
        return LittleEndian.getUnsignedShort(array, at + VALUE_LENGTH_AT);
    }
}
