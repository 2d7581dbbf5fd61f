package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.SemiJoin;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/** A cursor over a {@link Table} of members, in the table's order. */
class TableCursor extends KeyedCursor {
    private static final int BATCH = 64;

    private final Table table;
    private final LongList batch = new LongList();
    private @Nullable SemiJoin join;
    private int nextInBatch;
    private int resumeAt;
    private boolean lastBatch;
    private long entry = Table.NONE;

    TableCursor(Table table) {
        this.table = table;
    }

    /** Confines the cursor to one page of a scan. */
    void page(int from, int count) {
        resumeAt = table.collect(from, count, batch);
        lastBatch = true;
    }

    /** Confines the cursor to the members that another table has, or to those that it lacks. */
    void sift(Table other, boolean keepsShared) {
        join = new SemiJoin(table, other, keepsShared);
    }

    @Override
    public boolean next() {
        while (nextInBatch == batch.size() && !lastBatch) {
            batch.clear();
            nextInBatch = 0;
            resumeAt = join == null ? table.collect(resumeAt, BATCH, batch) : join.collect(resumeAt, BATCH, batch);
            lastBatch = resumeAt == Table.END;
        }
        if (nextInBatch == batch.size()) {
            return false;
        }
        moveTo(batch.get(nextInBatch++));
        return true;
    }

    @Override
    public void jumpToRandom() {
        moveTo(table.random());
    }

    final long entry() {
        return entry;
    }

    final void moveTo(long target) {
        entry = target;
        table.key(target, member);
    }

    @Override
    public int resumeAt() {
        return resumeAt;
    }

    @Override
    public Bytes value() {
        return table.value(entry, new Bytes());
    }

    @Override
    public double score() {
        return table.valueLength(entry) == 0 ? 1 : Scores.of(table, entry);
    }
}
