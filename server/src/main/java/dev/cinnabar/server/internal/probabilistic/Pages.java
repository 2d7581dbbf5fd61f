package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A run of bytes that holds all of a filter or a sketch. A short run is one array, which may be the key's own entry in the store. A
 * long one lies in pages that a copy shares until either side writes to one, so a snapshot or COPY of it costs almost nothing.
 * Numbers are little-endian, and must be aligned to their size so that none straddles two pages.
 */
final class Pages {
    static final int PAGE_BYTES = 1 << 14;

    /** No heap has room for more, and sums of such sizes cannot overflow. */
    static final long MAX_BYTES = 1L << 44;

    private static final int PAGE_SHIFT = Integer.numberOfTrailingZeros(PAGE_BYTES);
    private static final int OWN_BYTES = 72;
    private static final int BYTES_PER_PAGE = 21;
    private static final byte[] NONE = {};

    // Not final, as one is made for each command: see "The objects that a command makes and drops" in
    // docs/architecture.md.
    private byte[] array;
    private int offset;
    private long length;
    private byte @Nullable [][] pages;
    private boolean @Nullable [] shared;

    Pages(long length) {
        array = NONE;
        resize(length);
    }

    /** Reads and writes the stored bytes in place, until a resize copies them. */
    Pages(Slice stored) {
        array = stored.array();
        offset = stored.offset();
        length = stored.length();
    }

    long length() {
        return length;
    }

    long footprint() {
        return OWN_BYTES + length + (length >>> PAGE_SHIFT) * BYTES_PER_PAGE;
    }

    /** The bytes, if they are few enough to be kept beside the key. */
    @Nullable
    Slice packed() {
        return pages == null ? new Bytes(array, offset, (int) length) : null;
    }

    Pages copy() {
        if (pages == null) {
            return new Pages(new Bytes(read(0, (int) length)));
        }
        Pages copy = new Pages(0);
        copy.length = length;
        copy.pages = pages.clone();
        shared = new boolean[pages.length];
        Arrays.fill(shared, true);
        copy.shared = shared.clone();
        return copy;
    }

    /** Cuts the run short, or pads it with zeros. If memory runs out, nothing changes. */
    void resize(long newLength) {
        long kept = Math.min(length, newLength);
        if (newLength <= PAGE_BYTES) {
            array = Arrays.copyOf(read(0, (int) kept), (int) newLength);
            pages = null;
            shared = null;
        } else {
            int count = Math.toIntExact((newLength + PAGE_BYTES - 1) >>> PAGE_SHIFT);
            int whole = pages == null ? 0 : (int) (kept >>> PAGE_SHIFT);
            byte[][] next = pages == null ? new byte[count][] : Arrays.copyOf(pages, count);
            for (int i = whole; i < count; i++) {
                long start = (long) i << PAGE_SHIFT;
                int size = (int) Math.min(PAGE_BYTES, newLength - start);
                next[i] = start < kept ? Arrays.copyOf(read(start, (int) (kept - start)), size) : new byte[size];
            }
            shared = shared == null ? null : Arrays.copyOf(shared, count);
            pages = next;
            array = NONE;
        }
        offset = 0;
        length = newLength;
    }

    private byte[] arrayAt(long at) {
        return pages == null ? array : pages[(int) (at >>> PAGE_SHIFT)];
    }

    private byte[] writableAt(long at) {
        if (pages == null) {
            return array;
        }
        int page = (int) (at >>> PAGE_SHIFT);
        if (shared != null && shared[page]) {
            pages[page] = pages[page].clone();
            shared[page] = false;
        }
        return pages[page];
    }

    private int index(long at) {
        assert at >= 0 && at < length : "the array may hold other keys";
        return offset + ((int) at & (PAGE_BYTES - 1));
    }

    int getByte(long at) {
        return arrayAt(at)[index(at)] & 0xFF;
    }

    void putByte(long at, int value) {
        writableAt(at)[index(at)] = (byte) value;
    }

    int getInt(long at) {
        return LittleEndian.getInt(arrayAt(at), index(at));
    }

    long getUnsignedInt(long at) {
        return Integer.toUnsignedLong(getInt(at));
    }

    void putInt(long at, int value) {
        LittleEndian.putInt(writableAt(at), index(at), value);
    }

    long getLong(long at) {
        return LittleEndian.getLong(arrayAt(at), index(at));
    }

    void putLong(long at, long value) {
        LittleEndian.putLong(writableAt(at), index(at), value);
    }

    void addToLong(long at, long amount) {
        putLong(at, getLong(at) + amount);
    }

    double getDouble(long at) {
        return Double.longBitsToDouble(getLong(at));
    }

    void putDouble(long at, double value) {
        putLong(at, Double.doubleToRawLongBits(value));
    }

    byte[] read(long from, int count) {
        byte[] bytes = new byte[count];
        for (int done = 0, step; done < count; done += step) {
            step = Math.min(count - done, leftInPage(from + done));
            System.arraycopy(arrayAt(from + done), index(from + done), bytes, done, step);
        }
        return bytes;
    }

    void write(long to, Slice bytes) {
        for (int done = 0, step; done < bytes.length(); done += step) {
            step = Math.min(bytes.length() - done, leftInPage(to + done));
            System.arraycopy(bytes.array(), bytes.offset() + done, writableAt(to + done), index(to + done), step);
        }
    }

    private static int leftInPage(long at) {
        return PAGE_BYTES - ((int) at & (PAGE_BYTES - 1));
    }
}
