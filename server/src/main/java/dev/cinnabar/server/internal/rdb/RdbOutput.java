package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes the format's numbers and strings: into one growing array, or in blocks to a {@link Drain}. */
public final class RdbOutput {
    /** A string this long is left to the drain, which can compress it on another thread. */
    static final int LONG_STRING_BYTES = 32 * 1024;

    private static final int FIRST_BYTES = 64;
    private static final int MAX_BYTES = Integer.MAX_VALUE - 1024;
    private static final int MAX_LENGTH_BYTES = 9;
    private static final int MAX_INTEGER_DIGITS = 11;
    private static final int MAX_UNCOMPRESSED_BYTES = 20;

    /** Takes the output piece by piece. */
    interface Drain {
        /** Takes over a filled array, and returns one to go on in, of at least {@code wanted} bytes: under 64 KB. */
        byte[] exchange(byte[] filled, int length, int wanted);

        /** Takes a view of a string that is still to be encoded. */
        void longString(Bytes text);
    }

    private final @Nullable Lzf lzf;
    private final @Nullable Drain drain;
    private byte[] buffer;
    private int size;

    RdbOutput(@Nullable Lzf lzf, @Nullable Drain drain) {
        this(lzf, drain, new byte[FIRST_BYTES]);
    }

    /** Starts in {@code buffer}, whatever that holds. */
    RdbOutput(@Nullable Lzf lzf, @Nullable Drain drain, byte[] buffer) {
        this.lzf = lzf;
        this.drain = drain;
        this.buffer = buffer;
    }

    /** A view of what has been written and not drained. */
    public Bytes contents() {
        return new Bytes(buffer, 0, size);
    }

    /** Hands what has been written to the drain. */
    void flush() {
        if (drain != null && size > 0) {
            makeRoom(0);
        }
    }

    public void writeByte(int value) {
        reserve(1);
        buffer[size++] = (byte) value;
    }

    /** Eight bytes, little-endian, as times in milliseconds are stored. */
    public void writeLong(long value) {
        reserve(Long.BYTES);
        LittleEndian.putLong(buffer, size, value);
        size += Long.BYTES;
    }

    public void writeDouble(double value) {
        writeLong(Double.doubleToRawLongBits(value));
    }

    /** Any 64 bits, in the encoding of lengths. */
    public void writeLength(long length) {
        reserve(MAX_LENGTH_BYTES);
        size = putLength(size, length);
    }

    public void writeRaw(Bytes bytes) {
        for (int done = 0; done < bytes.length(); ) {
            reserve(drain == null ? bytes.length() : 1);
            int step = Math.min(bytes.length() - done, buffer.length - size);
            System.arraycopy(bytes.array(), bytes.offset() + done, buffer, size, step);
            size += step;
            done += step;
        }
    }

    /** Writes a string in its shortest encoding. */
    public void writeString(Bytes text) {
        long number = text.length() <= MAX_INTEGER_DIGITS
                ? Numbers.parseOrSmallest(text.array(), text.offset(), text.length())
                : Long.MIN_VALUE;
        if (number == (int) number) {
            writeInteger(number);
        } else {
            writeText(text.array(), text.offset(), text.length());
        }
    }

    /** Writes the string that spells a number. */
    void writeInteger(long number) {
        reserve(1 + Numbers.MAX_LENGTH);
        int at = size;
        if (number == (int) number) {
            int widthLog = number == (byte) number ? 0 : number == (short) number ? 1 : 2;
            buffer[at] = (byte) (RdbCode.STRING_INT_8 + widthLog);
            LittleEndian.putInt(buffer, at + 1, (int) number);
            size = at + 1 + (1 << widthLog);
        } else {
            size = Numbers.write(number, buffer, at + 1);
            buffer[at] = (byte) (size - at - 1);
        }
    }

    /** Writes a string without looking for an integer in it. */
    void writeText(byte[] array, int offset, int length) {
        if (length > MAX_UNCOMPRESSED_BYTES) {
            writeLongerText(array, offset, length);
            return;
        }
        reserve(1 + MAX_UNCOMPRESSED_BYTES);
        byte[] target = buffer;
        int at = size + 1;
        target[at - 1] = (byte) length;
        if (offset <= array.length - MAX_UNCOMPRESSED_BYTES) {
            // Copying too much costs less than a call to copy the exact length. What comes next overwrites the excess.
            LittleEndian.putLong(target, at, LittleEndian.getLong(array, offset));
            LittleEndian.putLong(target, at + 8, LittleEndian.getLong(array, offset + 8));
            LittleEndian.putInt(target, at + 16, LittleEndian.getInt(array, offset + 16));
        } else {
            System.arraycopy(array, offset, target, at, length);
        }
        size = at + length;
    }

    private void writeLongerText(byte[] array, int offset, int length) {
        if (length >= LONG_STRING_BYTES && drain != null) {
            flush();
            drain.longString(new Bytes(array, offset, length));
            return;
        }
        reserve(1L + 2 * MAX_LENGTH_BYTES + length);
        if (lzf == null || !putCompressed(lzf, array, offset, length)) {
            int at = putLength(size, length);
            System.arraycopy(array, offset, buffer, at, length);
            size = at + length;
        }
    }

    private boolean putCompressed(Lzf compressor, byte[] array, int offset, int length) {
        int from = size + 1 + 2 * MAX_LENGTH_BYTES;
        int to = compressor.compress(array, offset, length, buffer, from, from + length - 4);
        if (to < 0) {
            return false;
        }
        buffer[size] = (byte) RdbCode.STRING_LZF;
        int at = putLength(putLength(size + 1, to - from), length);
        System.arraycopy(buffer, from, buffer, at, to - from);
        size = at + to - from;
        return true;
    }

    private int putLength(int at, long length) {
        if (length >>> 6 == 0) {
            buffer[at] = (byte) length;
            return at + 1;
        } else if (length >>> 14 == 0) {
            buffer[at] = (byte) (RdbCode.LENGTH_14 | length >>> 8);
            buffer[at + 1] = (byte) length;
            return at + 2;
        } else if (length >>> 32 == 0) {
            buffer[at] = (byte) RdbCode.LENGTH_32;
            LittleEndian.putInt(buffer, at + 1, Integer.reverseBytes((int) length));
            return at + 1 + Integer.BYTES;
        }
        buffer[at] = (byte) RdbCode.LENGTH_64;
        LittleEndian.putLong(buffer, at + 1, Long.reverseBytes(length));
        return at + 1 + Long.BYTES;
    }

    void reserve(long bytes) {
        if (bytes > buffer.length - size) {
            makeRoom(bytes);
        }
    }

    private void makeRoom(long bytes) {
        if (drain != null) {
            buffer = drain.exchange(buffer, size, (int) bytes);
            size = 0;
        } else if (size + bytes > MAX_BYTES) {
            throw Errors.of("the value is too large to serialize in one piece");
        } else {
            buffer = Arrays.copyOf(buffer, (int) Math.min(MAX_BYTES, Math.max(size + bytes + 16, 2L * size)));
        }
    }
}
