package dev.cinnabar.server.internal.base.bytes;

import java.util.ArrayList;
import java.util.List;

/**
 * The arrays that their owner freed last, kept for reuse. New ones would have to be zeroed, and the old ones would stay resident
 * until the collector next marked the heap.
 */
public final class SpareArrays {
    private static final int MAX_ARRAYS = 64;

    /** The spare arrays are at most one part in this many of what their owner uses. */
    private static final int SPARE_PARTS = 8;

    /** The oldest first. */
    private final List<byte[]> arrays = new ArrayList<>(0);

    private long bytes;

    public long bytes() {
        return bytes;
    }

    /** The shortest spare array of {@code least} to {@code most} bytes, which is not zeroed; or else a new one of {@code size}. */
    public byte[] take(int least, long most, int size) {
        int closest = -1;
        long longest = most;
        for (int i = arrays.size() - 1; i >= 0 && longest >= least; i--) {
            int length = arrays.get(i).length;
            if (length >= least && length <= longest) {
                closest = i;
                longest = length == size ? -1 : length - 1;
            }
        }
        return closest < 0 ? Heap.allocate(size) : remove(closest);
    }

    /** Keeps an array that nothing reads any longer, for an owner that still uses {@code usedBytes}. */
    public void give(byte[] array, long usedBytes) {
        arrays.add(array);
        bytes += array.length;
        trim(usedBytes);
    }

    /** Drops the arrays that an owner of {@code usedBytes} may not keep. */
    public void trim(long usedBytes) {
        while (arrays.size() > MAX_ARRAYS || bytes > usedBytes / SPARE_PARTS) {
            remove(0);
        }
    }

    private byte[] remove(int index) {
        bytes -= arrays.get(index).length;
        return arrays.remove(index);
    }
}
