package dev.cinnabar.server.internal.storage.store;

import java.util.Arrays;

/** A growing list of primitive longs. */
public final class LongList {
    private static final long[] EMPTY = {};

    private long[] items = EMPTY;
    private int size;

    public int size() {
        return size;
    }

    public long get(int index) {
        return items[index];
    }

    public void add(long item) {
        if (size == items.length) {
            items = Arrays.copyOf(items, Math.max(16, size * 2));
        }
        items[size++] = item;
    }

    public long removeLast() {
        return items[--size];
    }

    public void clear() {
        size = 0;
    }
}
