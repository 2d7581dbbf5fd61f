package dev.cinnabar.server.internal.store;

import dev.cinnabar.server.internal.bytes.Heap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The blocks of an {@link Arena} that have an array each. The arrays freed last are kept for reuse: new ones would have
 * to be zeroed, and the old ones would stay resident until the collector next marked the heap.
 */
final class LargeBlocks {
    private static final int ARRAY_OVERHEAD_BYTES = 24;
    private static final int MAX_SPARES = 64;
    /** The spare arrays, and the unused end of a reused one, are at most one part in this many of what is in use. */
    private static final int SPARE_PARTS = 8;

    private static final byte[] DROPPED = {};

    private final Numbering numbers = new Numbering();
    /** The oldest first. */
    private final List<byte[]> spares = new ArrayList<>(0);

    private byte[][] arrays = new byte[0][];
    private long usedBytes;
    private long spareBytes;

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

    long reservedBytes() {
        return usedBytes + spareBytes;
    }

    /** Returns the number of a block of at least {@code size} bytes, which are not zeroed. */
    int allocate(int size) {
        int spare = closestSpare(size);
        byte[] array = spare < 0 ? Heap.allocate(size) : takeSpare(spare);
        int number = numbers.take();
        if (number == arrays.length) {
            arrays = Arrays.copyOf(arrays, Math.max(4, number * 2));
        }
        arrays[number] = array;
        usedBytes += footprint(number);
        return number;
    }

    void free(int number) {
        spares.add(arrays[number]);
        spareBytes += arrays[number].length;
        usedBytes -= footprint(number);
        arrays[number] = DROPPED;
        numbers.release(number);
        while (spares.size() > MAX_SPARES || spareBytes > usedBytes / SPARE_PARTS) {
            takeSpare(0);
        }
    }

    private int closestSpare(int size) {
        int closest = -1;
        int leastExcess = size / SPARE_PARTS;
        for (int i = 0; i < spares.size(); i++) {
            int excess = spares.get(i).length - size;
            if (excess >= 0 && excess <= leastExcess) {
                closest = i;
                leastExcess = excess;
            }
        }
        return closest;
    }

    private byte[] takeSpare(int index) {
        spareBytes -= spares.get(index).length;
        return spares.remove(index);
    }
}
