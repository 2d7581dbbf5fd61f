package dev.cinnabar.server.internal.storage.value;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A node of a {@link ScoreTree}: up to 64 sort keys, each with the table entry of its member. In a branch these are
 * copies of each child's first.
 */
class ScoreNode {
    static final int CAPACITY = 64;
    private static final int KEYS_PER_CACHE_LINE = 8;

    /** Unused places hold the largest long, so that a search need not know the size. */
    final long[] keys = new long[CAPACITY];

    final int[] entries = new int[CAPACITY];
    int size;

    ScoreNode() {
        Arrays.fill(keys, Long.MAX_VALUE);
    }

    /** A node with members, linked to its neighbours. */
    static final class Leaf extends ScoreNode {
        @Nullable
        Leaf previous;

        @Nullable
        Leaf next;
    }

    /** A node with children, and the number of members below each. */
    static final class Branch extends ScoreNode {
        final ScoreNode[] children = new ScoreNode[CAPACITY];
        final int[] counts = new int[CAPACITY];

        /** The number of members below the children before {@code index}. */
        int countBefore(int index) {
            int total = 0;
            for (int i = 0; i < index; i++) {
                total += counts[i];
            }
            return total;
        }

        void adopt(int index, ScoreNode child) {
            children[index] = child;
            counts[index] = child.members();
            refresh(index);
        }

        void refresh(int index) {
            keys[index] = children[index].keys[0];
            entries[index] = children[index].entries[0];
        }

        @Override
        int members() {
            return countBefore(size);
        }

        @Override
        void copy(int from, ScoreNode target, int to, int count) {
            super.copy(from, target, to, count);
            System.arraycopy(children, from, ((Branch) target).children, to, count);
            System.arraycopy(counts, from, ((Branch) target).counts, to, count);
        }

        @Override
        void truncate(int newSize) {
            Arrays.fill(children, newSize, size, null);
            super.truncate(newSize);
        }
    }

    /**
     * Nearly the number of keys below {@code key}: it may leave out keys that are smaller by one. It probes one key in
     * each cache line and then one line, without branches, so the loads overlap and nothing is mispredicted. Halving
     * keeps the subtraction from overflowing.
     */
    final int countWellBelow(long key) {
        long[] all = keys;
        long below = (key >> 1) - 1;
        long lines = KEYS_PER_CACHE_LINE - 1;
        for (int i = KEYS_PER_CACHE_LINE - 1; i < CAPACITY - 1; i += KEYS_PER_CACHE_LINE) {
            lines += (below - (all[i] >> 1)) >> 63;
        }
        int first = (int) lines * KEYS_PER_CACHE_LINE;
        long count = (long) first + KEYS_PER_CACHE_LINE;
        count += ((below - (all[first + 7] >> 1)) >> 63) + ((below - (all[first] >> 1)) >> 63);
        count += ((below - (all[first + 1] >> 1)) >> 63) + ((below - (all[first + 2] >> 1)) >> 63);
        count += ((below - (all[first + 3] >> 1)) >> 63) + ((below - (all[first + 4] >> 1)) >> 63);
        count += ((below - (all[first + 5] >> 1)) >> 63) + ((below - (all[first + 6] >> 1)) >> 63);
        return (int) count;
    }

    /** Reads from each cache line of the keys and the entries. */
    final long touch() {
        long loaded = 0;
        for (int i = KEYS_PER_CACHE_LINE - 1; i < CAPACITY; i += 2 * KEYS_PER_CACHE_LINE) {
            loaded += keys[i] + keys[i + KEYS_PER_CACHE_LINE] + entries[i];
        }
        return loaded;
    }

    int members() {
        return size;
    }

    final void openAt(int index) {
        copy(index, this, index + 1, size - index);
        size++;
    }

    final void closeAt(int index) {
        copy(index + 1, this, index, size - index - 1);
        truncate(size - 1);
    }

    /** Moves the places from {@code from} on to the end of {@code target}. */
    final void moveTail(int from, ScoreNode target) {
        copy(from, target, target.size, size - from);
        target.size += size - from;
        truncate(from);
    }

    /** Moves the first {@code count} places to the end of {@code target}. */
    final void moveHead(int count, ScoreNode target) {
        copy(0, target, target.size, count);
        target.size += count;
        copy(count, this, 0, size - count);
        truncate(size - count);
    }

    void copy(int from, ScoreNode target, int to, int count) {
        System.arraycopy(keys, from, target.keys, to, count);
        System.arraycopy(entries, from, target.entries, to, count);
    }

    void truncate(int newSize) {
        while (size > newSize) {
            keys[--size] = Long.MAX_VALUE;
        }
    }
}
