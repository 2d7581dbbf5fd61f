package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Indexer;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.function.Consumer;

/** A large hash or set, and the member half of a large sorted set. */
public class LargeTable extends LargeCollection {
    private static final int WASTE_PARTS = 2;

    final Table table;

    public LargeTable() {
        table = new Table(this::moved);
    }

    LargeTable(Table table) {
        this.table = table;
    }

    /** Called when compaction moves an entry. */
    void moved(long from, long to) {}

    public boolean remove(Bytes member) {
        long entry = table.find(member);
        if (entry != Table.NONE) {
            table.remove(entry);
        }
        return entry != Table.NONE;
    }

    /** Adds a member with no value, and returns whether it is new. */
    public boolean add(Bytes member) {
        boolean absent = table.find(member) == Table.NONE;
        if (absent) {
            table.insert(member, 0, 0);
        }
        return absent;
    }

    public void addAll(Cursor cursor) {
        while (cursor.next()) {
            add(cursor.member());
        }
    }

    /** A cursor in no particular order. */
    public KeyedCursor cursor() {
        return new TableCursor(table);
    }

    @Override
    public long size() {
        return table.size();
    }

    @Override
    public long bytes() {
        return table.reservedBytes();
    }

    @Override
    public LargeTable copy() {
        LargeTable copy = new LargeTable();
        for (Cursor cursor = cursor(); cursor.next(); ) {
            copy.append(cursor.member(), cursor.value());
        }
        copy.indexAppended();
        return copy;
    }

    /** See {@link Table#append}. */
    final void append(Bytes member, Bytes value) {
        long entry = table.append(member, 0, value.length());
        value.copyTo(table.array(entry), table.valueOffset(entry));
    }

    /** Finishes a table whose members were all appended, and are known to differ. */
    final void indexAppended() {
        if (!new Indexer(table, null).finish()) {
            throw new IllegalStateException("a member came twice");
        }
    }

    @Override
    public String encoding() {
        return "hashtable";
    }

    @Override
    public Table members() {
        return table;
    }

    @Override
    public void tidy(long elements) {
        long steps = 1 + elements / 4;
        while (steps > 0 && table.compact(WASTE_PARTS)) {
            steps--;
        }
    }

    @Override
    public Frozen freeze(Consumer<Cursor> sink) {
        return freeze(new TableCursor(table), sink);
    }

    final Frozen freeze(TableCursor cursor, Consumer<Cursor> sink) {
        table.beginSnapshot(entry -> {
            cursor.moveTo(entry);
            sink.accept(cursor);
        });
        return table::advanceSnapshot;
    }
}
