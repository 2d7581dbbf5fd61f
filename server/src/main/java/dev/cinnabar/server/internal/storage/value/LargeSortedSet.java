package dev.cinnabar.server.internal.storage.value;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.ScoreNode.Leaf;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;

/** A large sorted set: a table from members to scores, and a {@link ScoreTree} over its entries. */
public final class LargeSortedSet extends LargeTable {
    /** The tree's 32-bit references reach 4 GiB of pages, of which compaction needs a part. */
    private static final long MAX_TABLE_BYTES = 3L << 30;

    /** What {@link #sort} needs for each member, with its place in the tree. */
    private static final int SORTING_BYTES = 56;

    private final ScoreTree tree = new ScoreTree(table);

    /** The member's score, or NaN if it is absent. */
    public double score(Bytes member) {
        long entry = table.find(member);
        return entry == Table.NONE ? Double.NaN : score(entry);
    }

    /** Sets a member's score, and returns the previous one, or NaN if it is new. */
    public double put(Bytes member, double score) {
        long entry = table.find(member);
        long key = Doubles.sortKey(score);
        double previous = entry == Table.NONE ? Double.NaN : score(entry);
        if (previous == score) {
            return previous;
        }
        if (entry == Table.NONE) {
            entry = insert(member, score);
        } else {
            tree.seek(Doubles.sortKey(previous), member, entry);
            entry = changeScore(entry, score);
            if (tree.staysInPlace(key)) {
                tree.replace(key, entry);
                return previous;
            }
            tree.remove();
        }
        link(key, member, entry);
        return previous;
    }

    /** Builds a new set in bulk: merges {@code score} into the member's. Call {@link #sort} once, after the last. */
    public void accumulate(Bytes member, double score, DoubleBinaryOperator merge) {
        long entry = table.find(member);
        if (entry == Table.NONE) {
            insert(member, score);
        } else {
            changeScore(entry, merge.applyAsDouble(score(entry), score));
        }
    }

    /** Orders what {@link #accumulate} has gathered. */
    public void sort() {
        Heap.require((long) table.size() * SORTING_BYTES);
        LongList entries = new LongList();
        table.collect(0, Integer.MAX_VALUE, entries);
        ScoreSorter sorter = new ScoreSorter(table);
        for (int i = 0; i < entries.size(); i++) {
            sorter.add(Doubles.sortKey(score(entries.get(i))), entries.get(i));
        }
        tree.fill(sorter.finish());
    }

    /** Adds a member to neither the index nor the tree, and returns its entry. See {@link Table#append}. */
    long append(Bytes member, double score) {
        checkRoom();
        return withScore(table.append(member, 0, Scores.width(score)), score);
    }

    private long insert(Bytes member, double score) {
        checkRoom();
        return withScore(table.insert(member, 0, Scores.width(score)), score);
    }

    /** Returns the entry from now on. A score keeps the room that it once needed, so an entry seldom moves. */
    private long changeScore(long entry, double score) {
        int width = table.valueLength(entry);
        int needed = Math.max(width, Scores.width(score));
        if (needed > width) {
            checkRoom();
        }
        return withScore(table.splice(entry, 0, width, needed), score);
    }

    private void checkRoom() {
        if (table.reservedBytes() > MAX_TABLE_BYTES) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    private void link(long key, Bytes member, long entry) {
        tree.seekAfter(key, member, entry);
        tree.insert(key, entry);
    }

    @Override
    public boolean remove(Bytes member) {
        long entry = seek(member);
        if (entry != Table.NONE) {
            tree.remove();
            table.remove(entry);
        }
        return entry != Table.NONE;
    }

    void removeAt(int rank) {
        long entry = ScoreTree.entry(tree.seekRank(rank), tree.indexInLeaf());
        tree.remove();
        table.remove(entry);
    }

    int rank(Bytes member) {
        return seek(member) == Table.NONE ? -1 : tree.rank();
    }

    ScoreTree tree() {
        return tree;
    }

    /** A cursor in order of score, whose first step is to the member of this rank. */
    public Cursor cursorAt(int rank, boolean descending) {
        return new OrderedCursor(table, tree.seekRank(rank), tree.indexInLeaf(), descending);
    }

    @Override
    public void prefetchOrder(long[] entries, int entryCount, double[] scores, int scoreCount) {
        long[] keys = new long[entryCount + scoreCount];
        for (int i = 0; i < entryCount; i++) {
            keys[i] = Doubles.sortKey(score(entries[i]));
        }
        for (int i = 0; i < scoreCount; i++) {
            keys[entryCount + i] = Doubles.sortKey(scores[i]);
        }
        tree.prefetch(keys, entryCount);
    }

    @Override
    void moved(long from, long to) {
        long key = Doubles.sortKey(score(from));
        tree.seek(key, table.key(from, new Bytes()), from);
        tree.replace(key, to);
    }

    @Override
    public long bytes() {
        return super.bytes() + tree.bytes();
    }

    @Override
    public LargeTable copy() {
        LargeBuilder copy = new LargeBuilder(ValueType.ZSET);
        for (Cursor cursor = cursorAt(0, false); cursor.next(); ) {
            copy.add(cursor.member(), cursor.score());
        }
        return requireNonNull(copy.build());
    }

    @Override
    public Frozen freeze(Consumer<Cursor> sink) {
        return new OrderedSnapshot(sink);
    }

    @Override
    public String encoding() {
        return "skiplist"; // the name that clients know for a large sorted set
    }

    private long seek(Bytes member) {
        long entry = table.find(member);
        if (entry != Table.NONE) {
            tree.seek(Doubles.sortKey(score(entry)), member, entry);
        }
        return entry;
    }

    private double score(long entry) {
        return Scores.of(table, entry);
    }

    private long withScore(long entry, double score) {
        Scores.write(table.array(entry), table.valueOffset(entry), table.valueLength(entry), score);
        return entry;
    }

    /**
     * Walks a snapshot in order of score, in which both this server and Valkey load a set far sooner. A member cannot slip
     * behind the walk, because it is handed over before it moves.
     */
    private final class OrderedSnapshot implements Frozen {
        private final long[] entries = new long[ScoreNode.CAPACITY];
        private int left = table.size();
        private long lastKey = Long.MIN_VALUE;
        private Bytes lastMember = new Bytes();

        OrderedSnapshot(Consumer<Cursor> sink) {
            TableCursor cursor = new TableCursor(table);
            table.beginSnapshot(entry -> {
                left--;
                cursor.moveTo(entry);
                sink.accept(cursor);
            });
        }

        @Override
        public boolean advance(int count) {
            if (left == 0) {
                table.endSnapshot();
                return true;
            }
            tree.seekAfter(lastKey, lastMember, Table.NONE);
            Leaf leaf = tree.seekRank(tree.rank());
            int first = tree.indexInLeaf();
            int taken = Math.min(count, leaf.size - first);
            for (int i = 0; i < taken; i++) {
                entries[i] = ScoreTree.entry(leaf, first + i);
            }
            table.prefetchEntries(entries, taken);
            for (int i = 0; i < taken; i++) {
                table.beforeChange(entries[i]);
            }
            lastMember = table.key(entries[taken - 1], new Bytes()).copy();
            lastKey = leaf.keys[first + taken - 1];
            return false;
        }
    }

    private static final class OrderedCursor extends Cursor {
        private Table table;
        private int step;
        private Leaf leaf;
        private int index;

        OrderedCursor(Table table, Leaf leaf, int first, boolean descending) {
            this.table = table;
            this.step = descending ? -1 : 1;
            this.leaf = leaf;
            this.index = first - step;
        }

        @Override
        public boolean next() {
            index += step;
            if (index < 0 || index >= leaf.size) {
                Leaf neighbour = step < 0 ? leaf.previous : leaf.next;
                if (neighbour == null) {
                    return false;
                }
                leaf = neighbour;
                index = step < 0 ? leaf.size - 1 : 0;
            }
            table.key(ScoreTree.entry(leaf, index), member);
            return true;
        }

        @Override
        public double score() {
            long key = leaf.keys[index];
            // The sort key gives the score, except that it cannot tell 0 from -0.
            return key == 0 ? Scores.of(table, ScoreTree.entry(leaf, index)) : Doubles.ofSortKey(key);
        }
    }
}
