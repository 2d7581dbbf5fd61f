package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.Frozen;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import dev.cinnabar.server.internal.storage.value.LargeCollection;
import dev.cinnabar.server.internal.storage.value.ListValue;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;

/** Writes the five basic types in their plain encodings, which every server reads and which need no staging. */
final class BasicWriter implements ValueWriter {
    private final Bytes view = new Bytes();

    /** A cursor over a list, hash, set or sorted set. */
    static Cursor elements(Entry entry) {
        return switch (entry.type()) {
            case LIST -> new ListValue(entry).cursor(true);
            case ZSET -> new SortedSetValue(entry).cursorAt(0, false);
            default -> KeyedValue.at(entry).cursor();
        };
    }

    @Override
    public int type(Entry entry) {
        return switch (entry.type()) {
            case STRING -> RdbCode.STRING;
            case LIST -> RdbCode.LIST;
            case SET -> RdbCode.SET;
            case ZSET -> RdbCode.ZSET;
            case HASH -> RdbCode.HASH;
            default -> throw new IllegalStateException("no writer for " + entry.type());
        };
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        if (entry.is(ValueType.STRING)) {
            view.wrap(entry.array(), entry.offset(), entry.length());
            out.writeString(view);
            return;
        }
        int type = type(entry);
        out.writeLength(entry.size());
        if (type == RdbCode.LIST) {
            new ListValue(entry).forEach(new ElementWriter(out));
            return;
        }
        for (Cursor cursor = elements(entry); cursor.next(); ) {
            writeElement(type, cursor, out);
        }
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        int type = type(entry);
        out.writeLength(entry.size());
        return ((LargeCollection) requireNonNull(entry.large())).freeze(cursor -> writeElement(type, cursor, out));
    }

    private static void writeElement(int type, Cursor cursor, RdbOutput out) {
        out.writeString(cursor.member());
        if (type == RdbCode.HASH) {
            out.writeString(cursor.value());
        } else if (type == RdbCode.ZSET) {
            out.writeDouble(cursor.score());
        }
    }

    private static final class ElementWriter implements ListValue.Visitor {
        private RdbOutput out;

        ElementWriter(RdbOutput out) {
            this.out = out;
        }

        @Override
        public void text(byte[] array, int offset, int length) {
            out.writeText(array, offset, length);
        }

        @Override
        public void integer(long number) {
            out.writeInteger(number);
        }
    }
}
