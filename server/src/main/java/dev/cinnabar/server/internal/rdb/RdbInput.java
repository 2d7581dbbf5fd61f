package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads the format's numbers and strings from an array or a stream. Memory is taken only as bytes arrive, whatever a
 * length claims. It throws {@link RdbException} for bad data, and {@link UncheckedIOException} if the stream fails.
 */
public final class RdbInput {
    private static final int BUFFER_BYTES = 128 * 1024;
    private static final int MAX_STRING_BYTES = Integer.MAX_VALUE - 2048;
    private static final String CUT_SHORT = "unexpected end of data";

    private final @Nullable InputStream source;
    private final Bytes view = new Bytes();
    private final Scratch decoded = new Scratch();
    private byte[] buffer;
    private int at;
    private int end;
    private long bufferOffset;
    private int summedTo;
    private long checksum;
    private int version = RdbCode.COMMON_VERSION;

    public RdbInput(Bytes data) {
        source = null;
        buffer = data.array();
        at = data.offset();
        end = at + data.length();
        summedTo = at;
        bufferOffset = -at;
    }

    /** It reads ahead, but never waits for a byte that it does not need. See {@link #readAhead}. */
    public RdbInput(InputStream source) {
        this.source = source;
        buffer = new byte[BUFFER_BYTES];
    }

    /** The format version of the file or payload. */
    public int version() {
        return version;
    }

    void setVersion(int newVersion) {
        version = newVersion;
    }

    /** The number of bytes read so far. */
    public long offset() {
        return bufferOffset + at;
    }

    /** A view of the bytes that were taken from the source but not read. */
    public Bytes readAhead() {
        return new Bytes(buffer, at, end - at);
    }

    /** The checksum of the bytes read so far. */
    long checksum() {
        checksum = Crc64.update(checksum, buffer, summedTo, at);
        summedTo = at;
        return checksum;
    }

    public int readByte() {
        int position = take(1);
        return buffer[position] & 0xFF;
    }

    /** Eight bytes, little-endian, as times in milliseconds are stored. */
    public long readLong() {
        int position = take(Long.BYTES);
        return LittleEndian.getLong(buffer, position);
    }

    public int readInt() {
        int position = take(Integer.BYTES);
        return LittleEndian.getInt(buffer, position);
    }

    public double readDouble() {
        return Double.longBitsToDouble(readLong());
    }

    /** A number in the encoding of lengths, with all 64 bits. */
    public long readLength() {
        return length(readByte());
    }

    /** A number of elements. It is not to be trusted: allocate as the elements come. */
    public int readCount() {
        long count = readLength();
        RdbException.check(count >= 0 && count <= Integer.MAX_VALUE, "impossible number of elements");
        return (int) count;
    }

    /** A view of {@code length} bytes, good until the next read. */
    public Bytes readRaw(int length) {
        int position = take(length);
        view.wrap(buffer, position, length);
        return view;
    }

    /** A view of a string in any of its encodings, good until the next read. */
    public Bytes readString() {
        int first = readByte();
        return switch (first) {
            case RdbCode.STRING_INT_8 -> decoded.spell((byte) readByte());
            case RdbCode.STRING_INT_16 -> decoded.spell((short) (readByte() | readByte() << 8));
            case RdbCode.STRING_INT_32 -> decoded.spell(readInt());
            case RdbCode.STRING_LZF -> readCompressed();
            default -> readRaw(stringLength(length(first)));
        };
    }

    /** Reads a string into {@code place}, without holding a long one in the buffer as well. */
    Bytes readString(Scratch place, long sourceBytes) {
        return readLongString(sourceBytes, place::room) ? place.contents() : place.keep(readString());
    }

    /**
     * Reads a long string straight into its final place, so that the heap holds it only once. For any other string it
     * reads nothing and returns false.
     *
     * @param sourceBytes the size of the whole source, against which a length is checked before it is believed
     * @param place gives a view of so many bytes to fill
     */
    boolean readLongString(long sourceBytes, IntFunction<Bytes> place) {
        int first = peekByte();
        if (first != RdbCode.LENGTH_32 && first != RdbCode.STRING_LZF) {
            return false;
        }
        boolean compressed = readByte() == RdbCode.STRING_LZF;
        int stored = stringLength(compressed ? readLength() : length(first));
        int length = compressed ? stringLength(readLength()) : stored;
        RdbException.check(stored <= sourceBytes - offset(), CUT_SHORT);
        RdbException.check(length <= (long) stored * Lzf.MAX_EXPANSION, "impossible length of a string");
        Bytes target = place.apply(length);
        Lzf.Expansion expansion = compressed ? new Lzf.Expansion(target.array(), target.offset(), length) : null;
        int left = stored;
        do {
            Bytes piece = readRaw(Math.min(left, BUFFER_BYTES / 2));
            int used = piece.length();
            if (expansion == null) {
                piece.copyTo(target.array(), target.offset() + stored - left);
            } else {
                used = expansion.take(piece, used == left);
                at -= piece.length() - used;
            }
            left -= used;
        } while (left > 0);
        return true;
    }

    int peekByte() {
        int next = readByte();
        at--;
        return next;
    }

    private Bytes readCompressed() {
        int compressedLength = stringLength(readLength());
        int length = stringLength(readLength());
        Bytes compressed = readRaw(compressedLength);
        RdbException.check(length <= (long) compressedLength * Lzf.MAX_EXPANSION, "impossible length of a string");
        Bytes text = decoded.room(length);
        Lzf.expand(compressed, text.array(), length);
        return text;
    }

    private static int stringLength(long length) {
        RdbException.check(length >= 0 && length <= MAX_STRING_BYTES, "impossible length of a string");
        return (int) length;
    }

    private long length(int first) {
        if (first < RdbCode.LENGTH_14) {
            return first;
        } else if (first < RdbCode.LENGTH_32) {
            return (long) (first - RdbCode.LENGTH_14) << 8 | readByte();
        } else if (first == RdbCode.LENGTH_32) {
            return Integer.toUnsignedLong(Integer.reverseBytes(readInt()));
        }
        RdbException.check(first == RdbCode.LENGTH_64, "unknown encoding of a length");
        return Long.reverseBytes(readLong());
    }

    /** Returns the position of the bytes. It may replace the buffer. */
    private int take(int length) {
        if (length > end - at) {
            fill(length);
        }
        at += length;
        return at - length;
    }

    private void fill(int length) {
        if (source == null) {
            throw new RdbException(CUT_SHORT);
        }
        checksum();
        // A buffer that grew for one long string is not kept for the rest of the file.
        byte[] next = buffer.length > BUFFER_BYTES && length <= BUFFER_BYTES ? new byte[BUFFER_BYTES] : buffer;
        System.arraycopy(buffer, at, next, 0, end - at);
        buffer = next;
        bufferOffset += at;
        end -= at;
        at = 0;
        summedTo = 0;
        try {
            while (end < length) {
                if (end == buffer.length) {
                    buffer = Arrays.copyOf(buffer, (int) Math.min(length, 4L * end));
                }
                int received = source.read(buffer, end, Math.min(buffer.length - end, BUFFER_BYTES));
                RdbException.check(received >= 0, CUT_SHORT);
                end += received;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
