package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * The format of a small hash, set or sorted set: a two-byte count, then each member and, unless it is a set, its value.
 * Each is preceded by its length: one byte, or a marker and two bytes. Positions are indexes into the entry's array.
 */
final class Packed {
    static final int COUNT_BYTES = 2;
    static final int ABSENT = -1;

    private static final int LONG_MARKER = 0xFF;

    private Packed() {}

    static int count(Entry entry) {
        return LittleEndian.getUnsignedShort(entry.array(), entry.offset());
    }

    static void addToCount(Entry entry, int change) {
        LittleEndian.putShort(entry.edit(), entry.offset(), count(entry) + change);
    }

    static int first(Entry entry) {
        return entry.offset() + COUNT_BYTES;
    }

    static int end(Entry entry) {
        return entry.offset() + entry.length();
    }

    static int length(byte[] array, int at) {
        int length = array[at] & 0xFF;
        return length < LONG_MARKER ? length : LittleEndian.getUnsignedShort(array, at + 1);
    }

    static int size(int length) {
        return length < LONG_MARKER ? length + 1 : length + 3;
    }

    static int skip(byte[] array, int at) {
        return at + size(length(array, at));
    }

    /** Points {@code view} at the element, and returns the position after it. */
    static int read(byte[] array, int at, Bytes view) {
        int length = length(array, at);
        int end = at + size(length);
        view.wrap(array, end - length, length);
        return end;
    }

    /** Returns the position after the element. */
    static int write(byte[] array, int at, Bytes element) {
        if (element.length() < LONG_MARKER) {
            array[at] = (byte) element.length();
            return element.copyTo(array, at + 1);
        }
        array[at] = (byte) LONG_MARKER;
        LittleEndian.putShort(array, at + 1, element.length());
        return element.copyTo(array, at + 3);
    }

    static int find(Entry entry, Bytes member, boolean pairs) {
        return find(entry, first(entry), member, pairs);
    }

    static int find(Entry entry, int from, Bytes member, boolean pairs) {
        byte[] array = entry.array();
        int end = end(entry);
        for (int at = from; at < end; ) {
            int length = length(array, at);
            int next = at + size(length);
            if (length == member.length() && member.isAt(array, next - length)) {
                return at;
            }
            at = pairs ? skip(array, next) : next;
        }
        return ABSENT;
    }

    /** Replaces the bytes between two positions with room for {@code inserted}, and returns that room's position. */
    static int splice(Entry entry, int from, int to, int inserted) {
        return entry.splice(from - entry.offset(), to - from, inserted);
    }

    /** A new, empty collection of any type. */
    static Entry create(Database database, @Nullable Entry existing, Bytes key, ValueType type) {
        Entry entry = database.overwrite(existing, key, type, COUNT_BYTES, Table.NEVER);
        LittleEndian.putShort(entry.array(), entry.offset(), 0);
        return entry;
    }
}
