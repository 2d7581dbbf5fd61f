package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.value.ScoreNode.Leaf;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Puts a new sorted set's members in order, in the leaves that its tree will have, so that it needs little other memory.
 * Members that come in either order cost one comparison each. Others get a radix sort in place: by their sort keys, and
 * where those are equal by the members' bytes, which stand in for the keys eight at a time.
 */
final class ScoreSorter {
    private static final int LEAF_SHIFT = Integer.numberOfTrailingZeros(ScoreNode.CAPACITY);
    private static final int IN_LEAF = ScoreNode.CAPACITY - 1;
    private static final int RADIX_BITS = 8;
    private static final int MAX_INSERTION_SORTED = 16;
    private static final int STRAY_PARTS = 4;
    /** Members that agree on more than this are compared whole, which bounds the recursion. */
    private static final int MAX_RADIX_SORTED_BYTES = 128;

    private final Table table;
    private final Bytes member = new Bytes();
    private Leaf[] leaves = new Leaf[1];
    private int size;
    private boolean rising = true;
    private boolean falling = true;

    ScoreSorter(Table table) {
        this.table = table;
    }

    void add(long key, long entry) {
        if (size > 0 && (rising || falling)) {
            boolean rises = precedes(key(size - 1), entry(size - 1), key, (int) entry);
            rising &= rises;
            falling &= !rises;
        }
        if ((size & IN_LEAF) == 0) {
            addLeaf();
        }
        leaves[size >>> LEAF_SHIFT].size++;
        set(size++, key, (int) entry);
    }

    /** Returns the leaves in order, not yet linked. */
    List<Leaf> finish() {
        if (falling) {
            for (int low = 0, high = size - 1; low < high; low++, high--) {
                swap(low, high);
            }
        } else if (!rising) {
            int strays = gatherStrays();
            sort(0, strays, 0);
            mergeStrays(strays);
        }
        return Arrays.asList(leaves).subList(0, (size + IN_LEAF) >>> LEAF_SHIFT);
    }

    private void addLeaf() {
        int number = size >>> LEAF_SHIFT;
        if (number == leaves.length) {
            leaves = Arrays.copyOf(leaves, number * 2);
        }
        leaves[number] = new Leaf();
    }

    /**
     * Moves the members that come too early to the front, and leaves the others in order behind them. Returns their
     * number, or that of all members if they are many. A snapshot under writes leaves some: see {@link LargeSortedSet}.
     */
    private int gatherStrays() {
        int firstInOrder = size - 1;
        for (int i = size - 2; i >= 0; i--) {
            if (precedes(key(i), entry(i), key(firstInOrder), entry(firstInOrder))) {
                swap(i, --firstInOrder);
            } else if (firstInOrder - i > size / STRAY_PARTS) {
                return size;
            }
        }
        return firstInOrder;
    }

    private void mergeStrays(int count) {
        if (count == size) {
            return;
        }
        long[] keys = new long[count];
        int[] entries = new int[count];
        Arrays.setAll(keys, this::key);
        Arrays.setAll(entries, this::entry);
        for (int stray = 0, next = count, to = 0; stray < count; to++) {
            if (next < size && precedes(key(next), entry(next), keys[stray], entries[stray])) {
                set(to, key(next), entry(next++));
            } else {
                set(to, keys[stray], entries[stray++]);
            }
        }
    }

    /** Sorts a range whose members agree on their first {@code agreed} bytes, wherever their keys are equal. */
    private void sort(int from, int to, int agreed) {
        if (to - from <= MAX_INSERTION_SORTED) {
            insertionSort(from, to);
            return;
        }
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            least = Math.min(least, key(i));
            most = Math.max(most, key(i));
        }
        if (least == most) {
            sortTies(from, to, agreed);
            return;
        }
        int bits = Math.min(RADIX_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(to - from));
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(most - least) - bits);
        int start = from;
        for (int end : partition(from, to, least, shift, 1 << bits)) {
            if (end - start > 1) {
                sort(start, end, agreed);
            }
            start = end;
        }
    }

    /** Groups a range by one digit of the keys, and returns where each group ends. */
    private int[] partition(int from, int to, long least, int shift, int digits) {
        int[] ends = new int[digits];
        for (int i = from; i < to; i++) {
            ends[(int) ((key(i) - least) >>> shift)]++;
        }
        int[] unplaced = new int[digits];
        for (int digit = 0, at = from; digit < digits; digit++) {
            unplaced[digit] = at;
            at += ends[digit];
            ends[digit] = at;
        }
        // Each swap places one member. Unlike those of a cycle, a sweep's swaps need not wait for one another.
        for (int left = to - from; left > 0; ) {
            for (int digit = 0; digit < digits; digit++) {
                left -= ends[digit] - unplaced[digit];
                for (int i = unplaced[digit]; i < ends[digit]; i++) {
                    swap(i, unplaced[(int) ((key(i) - least) >>> shift)]++);
                }
            }
        }
        return ends;
    }

    private void sortTies(int from, int to, int agreed) {
        long key = key(from);
        if (agreed >= MAX_RADIX_SORTED_BYTES) {
            List<Integer> entries = IntStream.range(from, to)
                    .mapToObj(this::entry)
                    .sorted(this::compareMembers)
                    .toList();
            for (int i = from; i < to; i++) {
                set(i, key, entries.get(i - from));
            }
            return;
        }
        for (int i = from; i < to; i++) {
            set(i, bytesAsKey(entry(i), agreed), entry(i));
        }
        sort(from, to, agreed + Long.BYTES);
        for (int i = from; i < to; i++) {
            set(i, key, entry(i));
        }
    }

    private long bytesAsKey(int entry, int skipped) {
        table.key(Integer.toUnsignedLong(entry), member);
        Bytes rest = member.slice(Math.min(skipped, member.length()), member.length());
        return Long.reverseBytes(rest.prefix()) ^ Long.MIN_VALUE;
    }

    private void insertionSort(int from, int to) {
        for (int i = from + 1; i < to; i++) {
            for (int at = i; at > from && precedes(key(at), entry(at), key(at - 1), entry(at - 1)); at--) {
                swap(at, at - 1);
            }
        }
    }

    private boolean precedes(long key, int entry, long otherKey, int otherEntry) {
        return key == otherKey ? compareMembers(entry, otherEntry) < 0 : key < otherKey;
    }

    private int compareMembers(int entry, int other) {
        return table.compareKey(table.key(Integer.toUnsignedLong(entry), member), Integer.toUnsignedLong(other));
    }

    private void swap(int first, int second) {
        long key = key(first);
        int entry = entry(first);
        set(first, key(second), entry(second));
        set(second, key, entry);
    }

    private long key(int index) {
        return leaves[index >>> LEAF_SHIFT].keys[index & IN_LEAF];
    }

    private int entry(int index) {
        return leaves[index >>> LEAF_SHIFT].entries[index & IN_LEAF];
    }

    private void set(int index, long key, int entry) {
        Leaf leaf = leaves[index >>> LEAF_SHIFT];
        leaf.keys[index & IN_LEAF] = key;
        leaf.entries[index & IN_LEAF] = entry;
    }
}
