package dev.cinnabar.server.internal.command.array;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The indexes of a {@link Leaf}'s elements, in order and in the narrowest form that holds them: nothing for a run without gaps, two
 * bytes each if they lie close together, and otherwise eight. The leaf keeps their count, and gives the capacity of the arrays.
 */
final class LeafIndexes {
    /** No index is below this, unless they are {@link #far}. */
    private long base;

    /** The distances from {@link #base}. */
    private char @Nullable [] near;

    private long @Nullable [] far;

    /** Takes over a sorted array that is full. */
    static LeafIndexes of(long[] sorted) {
        LeafIndexes indexes = new LeafIndexes();
        indexes.far = sorted;
        indexes.narrow(sorted.length);
        return indexes;
    }

    LeafIndexes copy(int capacity) {
        LeafIndexes copy = new LeafIndexes();
        copy.base = base;
        copy.near = near == null ? null : Arrays.copyOf(near, capacity);
        copy.far = far == null ? null : Arrays.copyOf(far, capacity);
        return copy;
    }

    int bytesEach() {
        return far != null ? Long.BYTES : near != null ? Character.BYTES : 0;
    }

    long get(int at) {
        return far != null ? far[at] : base + (near == null ? at : near[at]);
    }

    /** The position of the first index that is not below {@code index}, or {@code count}. */
    int ceiling(long index, int count) {
        if (far != null) {
            return Node.ceiling(far, 0, count, index);
        } else if (Long.compareUnsigned(index, base) <= 0) {
            return 0;
        } else if (!isNear(base, index)) {
            return count;
        } else if (near == null) {
            return (int) Math.min(index - base, count);
        }
        int found = Arrays.binarySearch(near, 0, count, (char) (index - base));
        return found < 0 ? -found - 1 : found;
    }

    void insert(int at, long index, int count, int capacity) {
        if (count == 0 || (bytesEach() == 0 && (at == 0 ? index == base - 1 : index == base + count))) {
            base = at == 0 ? index : base;
            return;
        }
        long low = Indexes.min(base, index);
        if (far == null && isNear(low, Indexes.max(get(count - 1), index))) {
            char[] distances = distances(capacity);
            for (int i = 0; low != base && i < count; i++) {
                distances[i] = (char) (distances[i] + base - low);
            }
            base = low;
            System.arraycopy(distances, at, distances, at + 1, count - at);
            distances[at] = (char) (index - base);
        } else {
            if (far == null) {
                long[] whole = new long[capacity];
                Arrays.setAll(whole, this::get);
                far = whole;
                near = null;
            }
            System.arraycopy(far, at, far, at + 1, count - at);
            far[at] = index;
        }
        narrow(count + 1);
    }

    /** Removes the positions from {@code from} up to {@code to}, which are not all. */
    void remove(int from, int to, int count, int capacity) {
        if (far != null) {
            System.arraycopy(far, to, far, from, count - to);
        } else if (near != null || (from > 0 && to < count)) {
            char[] distances = distances(capacity);
            System.arraycopy(distances, to, distances, from, count - to);
        } else if (from == 0) {
            base += to;
        }
        narrow(count - (to - from));
    }

    private static boolean isNear(long low, long high) {
        return (high - low) >>> Character.SIZE == 0;
    }

    private char[] distances(int capacity) {
        if (near == null) {
            near = new char[capacity];
            for (int i = 0; i < capacity; i++) {
                near[i] = (char) i;
            }
        }
        return near;
    }

    private void narrow(int count) {
        long first = get(0);
        long last = get(count - 1);
        if (last - first == count - 1) {
            near = null;
        } else if (far != null && isNear(first, last)) {
            near = new char[far.length];
            for (int i = 0; i < count; i++) {
                near[i] = (char) (far[i] - first);
            }
        } else {
            return;
        }
        base = first;
        far = null;
    }
}
