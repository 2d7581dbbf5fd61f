package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import org.jspecify.annotations.Nullable;

/** Reads a listpack: its size, its count, each element followed by its own size for reading backwards, a terminator. */
public final class ListpackReader extends CompactIterator {
    static final int UNKNOWN_COUNT = 0xFFFF;
    static final int STRING_6 = 0x80;
    static final int INT_13 = 0xC0;
    static final int STRING_12 = 0xE0;
    static final int STRING_32 = 0xF0;
    static final int INT_16 = 0xF1;
    static final int INT_64 = 0xF4;

    private final int declaredCount;
    private int count;
    private long number;

    public ListpackReader(Bytes blob) {
        super(blob, "listpack");
        check(integer(Integer.BYTES) == blob.length());
        declaredCount = (int) integer(Short.BYTES) & 0xFFFF;
    }

    /** The number of bytes in which an element's size is repeated after it. */
    static int trailerBytes(int size) {
        return (Integer.SIZE - Integer.numberOfLeadingZeros(size) + 6) / 7;
    }

    @Override
    public boolean hasNext() {
        boolean ended = atTerminator();
        check(!ended || declaredCount == count || declaredCount == UNKNOWN_COUNT);
        return !ended;
    }

    @Override
    public Bytes next() {
        Bytes text = advance();
        return text == null ? Bytes.of(number) : text;
    }

    /** The next element, which must be an integer. */
    public long nextLong() {
        Bytes text = advance();
        if (text == null) {
            return number;
        }
        check(Numbers.isLong(text));
        return Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
    }

    /** Returns a string, or null after setting {@link #number}. */
    private @Nullable Bytes advance() {
        int from = at;
        int first = unsignedByte();
        Bytes text = null;
        if (first < STRING_6) {
            number = first;
        } else if (first < INT_13) {
            text = string(first - STRING_6);
        } else if (first < STRING_12) {
            number = (long) (first << 8 | unsignedByte()) << 51 >> 51;
        } else if (first < STRING_32) {
            text = string((first - STRING_12) << 8 | unsignedByte());
        } else if (first == STRING_32) {
            text = string(integer(Integer.BYTES));
        } else {
            check(first <= INT_64);
            number = integer(first == INT_64 ? Long.BYTES : first - INT_16 + 2);
        }
        skipTrailer(at - from);
        count++;
        return text;
    }

    /** Servers differ on the trailer's length where the size is all ones, so its bytes decide. */
    private void skipTrailer(int size) {
        long repeated = unsignedByte();
        for (int i = 1; i < 5 && repeated != size; i++) {
            repeated = repeated << 7 | (unsignedByte() & 0x7F);
        }
        check(repeated == size);
    }
}
