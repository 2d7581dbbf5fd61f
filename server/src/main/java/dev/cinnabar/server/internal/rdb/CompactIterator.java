package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;

/** The elements of one of the compact encodings, each checked as it is reached. */
public abstract class CompactIterator {
    static final int TERMINATOR = 0xFF;

    final byte[] array;
    final int start;
    final int end;
    int at;

    private final String encoding;

    CompactIterator(Bytes blob, String encoding) {
        this.array = blob.array();
        this.start = blob.offset();
        this.end = start + blob.length();
        this.at = start;
        this.encoding = encoding;
    }

    /** When it finds the end, it also checks what the header said of the whole. */
    public abstract boolean hasNext();

    /** The next element, with an integer spelt out. It is good for as long as the blob is. */
    public abstract Bytes next();

    final void check(boolean condition) {
        if (!condition) {
            throw new RdbException("damaged " + encoding);
        }
    }

    /** Whether the terminator comes next, which must then be the last byte. */
    final boolean atTerminator() {
        check(at < end);
        boolean found = (array[at] & 0xFF) == TERMINATOR;
        check(!found || at == end - 1);
        return found;
    }

    final int unsignedByte() {
        check(at < end);
        return array[at++] & 0xFF;
    }

    /** A signed little-endian number. */
    final long integer(int width) {
        check(width <= end - at);
        at += width;
        return LittleEndian.getSigned(array, at - width, width);
    }

    final Bytes string(long length) {
        check(length >= 0 && length <= end - at);
        at += (int) length;
        return new Bytes(array, at - (int) length, (int) length);
    }
}
