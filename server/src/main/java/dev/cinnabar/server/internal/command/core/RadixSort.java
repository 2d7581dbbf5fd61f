package dev.cinnabar.server.internal.command.core;

import java.util.Arrays;

/** Sorts longs by their digits, and skips the bits on which all agree. */
public final class RadixSort {
    private static final int MIN_RADIX_SORTED = 2048;
    private static final int RADIX_BITS = 11;

    private RadixSort() {}

    /** Returns the keys in rising order, in their own array or in another. */
    public static long[] sort(long[] keys) {
        return sort(keys, -1);
    }

    /** As {@link #sort(long[])}, for keys whose bits outside {@code rankBits} already rise. */
    static long[] sort(long[] keys, long rankBits) {
        if (keys.length < MIN_RADIX_SORTED) {
            Arrays.sort(keys);
            return keys;
        }
        long differing = 0;
        for (long key : keys) {
            differing |= (key ^ keys[0]) & rankBits;
        }
        long[] from = keys;
        long[] to = new long[keys.length];
        while (differing != 0) {
            int shift = Long.numberOfTrailingZeros(differing);
            distribute(from, to, shift);
            differing &= ~(((1L << RADIX_BITS) - 1) << shift);
            long[] emptied = from;
            from = to;
            to = emptied;
        }
        return from;
    }

    /** Orders keys by one digit, and keeps the order of those that share it. */
    private static void distribute(long[] from, long[] to, int shift) {
        int[] starts = new int[(1 << RADIX_BITS) + 1];
        for (long key : from) {
            starts[digit(key, shift) + 1]++;
        }
        for (int i = 1; i < starts.length; i++) {
            starts[i] += starts[i - 1];
        }
        for (long key : from) {
            to[starts[digit(key, shift)]++] = key;
        }
    }

    private static int digit(long key, int shift) {
        return (int) ((key ^ Long.MIN_VALUE) >>> shift) & ((1 << RADIX_BITS) - 1);
    }
}
