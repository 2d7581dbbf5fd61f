package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.SpareArrays;
import java.util.Arrays;

/** Numbered blocks that have an array each: the large entries of an {@link Arena}, or the large strings of a {@link Database}. */
final class LargeBlocks {
    private static final int ARRAY_OVERHEAD_BYTES = 24;
    private static final int MAX_SLACK_BYTES = 32 << 20;

    /** The unused end of a reused array is at most one part in this many of its block. */
    private static final int EXCESS_PARTS = 8;

    private static final byte[] DROPPED = {};

    private final IdAllocator numbers = new IdAllocator();
    private final SpareArrays spares = new SpareArrays();
    private byte[][] arrays = new byte[0][];
    private long usedBytes;

    byte[] array(int number) {
        return arrays[number];
    }

    /** Every number in use is below this. */
    int limit() {
        return numbers.limit();
    }

    int footprint(int number) {
        return arrays[number].length + ARRAY_OVERHEAD_BYTES;
    }

    long usedBytes() {
        return usedBytes;
    }

    long spareBytes() {
        return spares.bytes();
    }

    /** Whether a block can change to {@code size} where it is. */
    boolean fits(int number, int size) {
        return size <= arrays[number].length && size >= arrays[number].length / 2;
    }

    /**
     * Returns the number of a block of at least {@code size} bytes, which are not zeroed. One that is {@code growing} gets room to
     * spare, so that appending takes linear time.
     */
    int allocate(int size, boolean growing) {
        long slack = growing ? Math.min(size / 4, MAX_SLACK_BYTES) : 0;
        int wanted = (int) Math.min(size + slack, Integer.MAX_VALUE - 16);
        return adopt(spares.take(wanted, (long) wanted + wanted / EXCESS_PARTS, wanted));
    }

    /** Makes a block of an array, and returns its number. */
    int adopt(byte[] array) {
        if (numbers.limit() == arrays.length) {
            arrays = Arrays.copyOf(arrays, Math.max(4, arrays.length * 2));
        }
        int number = numbers.take();
        arrays[number] = array;
        usedBytes += footprint(number);
        return number;
    }

    void free(int number) {
        byte[] array = arrays[number];
        disown(number);
        spares.give(array, usedBytes);
    }

    /** Frees a block whose array lives on elsewhere. */
    void disown(int number) {
        usedBytes -= footprint(number);
        arrays[number] = DROPPED;
        numbers.release(number);
        spares.trim(usedBytes);
    }
}
