package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import java.util.Arrays;

/** Builds listpacks, one after another. See {@link ListpackReader}. */
public final class ListpackWriter {
    private static final int HEADER_BYTES = 6;
    private static final int MAX_OVERHEAD_BYTES = 16;

    private byte[] array = new byte[256];
    private int size = HEADER_BYTES;
    private int count;

    public void add(Bytes text) {
        long number = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
        if (number != Long.MIN_VALUE) {
            add(number);
            return;
        }
        int length = text.length();
        int from = reserve(length);
        if (length < 1 << 6) {
            put(ListpackReader.STRING_6 | length, 1);
        } else if (length < 1 << 12) {
            put(ListpackReader.STRING_12 | length >>> 8 | length << 8, 2);
        } else {
            put(ListpackReader.STRING_32 | (long) length << 8, 5);
        }
        size = text.copyTo(array, size);
        finishElement(from);
    }

    public void add(long number) {
        int from = reserve(0);
        int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(number < 0 ? ~number : number);
        if (number >>> 7 == 0) {
            put(number, 1);
        } else if (bits <= 13) {
            put(ListpackReader.INT_13 | (number >>> 8 & 0x1F) | number << 8, 2);
        } else {
            int width = bits > Integer.SIZE ? Long.BYTES : (bits + 7) / 8;
            put(width == Long.BYTES ? ListpackReader.INT_64 : ListpackReader.INT_16 + width - 2, 1);
            put(number, width);
        }
        finishElement(from);
    }

    /** The size so far. */
    public int bytes() {
        return size + 1;
    }

    /** Returns a view of the listpack, good until the next is begun by adding to it. */
    public Bytes finish() {
        array[size] = (byte) CompactIterator.TERMINATOR;
        LittleEndian.putInt(array, 0, bytes());
        LittleEndian.putShort(array, Integer.BYTES, Math.min(count, ListpackReader.UNKNOWN_COUNT));
        Bytes whole = new Bytes(array, 0, bytes());
        size = HEADER_BYTES;
        count = 0;
        return whole;
    }

    private int reserve(int length) {
        int needed = Math.addExact(size, length + MAX_OVERHEAD_BYTES);
        if (needed > array.length) {
            array = Arrays.copyOf(array, Math.max(needed, size + size / 2));
        }
        return size;
    }

    private void put(long value, int width) {
        LittleEndian.putLong(array, size, value);
        size += width;
    }

    private void finishElement(int from) {
        int length = size - from;
        int groups = ListpackReader.trailerBytes(length);
        for (int i = groups - 1; i >= 0; i--) {
            array[size++] = (byte) ((length >>> (7 * i) & 0x7F) | (i == groups - 1 ? 0 : 0x80));
        }
        count++;
    }
}
