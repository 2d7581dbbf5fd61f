package dev.cinnabar.server.extension;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;

/**
 * A view of part of a byte array, whose {@code toString()} reads it as UTF-8. The views that the server hands out show its own
 * buffers and are reused, so they must not be changed or kept: copy one with {@link #toArray}.
 */
public interface Slice {
    /** Returns a view of the UTF-8 form of a text. */
    static Slice of(String text) {
        return of(text.getBytes(UTF_8));
    }

    /** Returns a view of a whole array. */
    static Slice of(byte[] array) {
        return of(array, 0, array.length);
    }

    /** Returns a view of part of an array. */
    static Slice of(byte[] array, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, array.length);
        return new ArraySlice(array, offset, length);
    }

    /** Returns the array, of which only a part belongs to this view. */
    byte[] array();

    /** Returns where the view starts in the array. */
    int offset();

    /** Returns the number of bytes. */
    int length();

    /** Returns a copy of the bytes. */
    default byte[] toArray() {
        return Arrays.copyOfRange(array(), offset(), offset() + length());
    }
}
