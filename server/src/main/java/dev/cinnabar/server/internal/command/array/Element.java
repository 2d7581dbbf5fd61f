package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import org.jspecify.annotations.Nullable;

/** A view of one element, which is re-pointed from one to the next. Any change to the array invalidates it. */
final class Element {
    /** What {@link #number} is for text that is not an integer in its shortest form. */
    static final long NOT_A_NUMBER = Long.MIN_VALUE;

    long index;
    long number;

    private final Bytes text = new Bytes();
    private byte @Nullable [] digits;

    void pointAt(byte[] array, int offset, int length) {
        number = NOT_A_NUMBER;
        text.wrap(array, offset, length);
    }

    static long numberOf(Bytes text) {
        return Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
    }

    Bytes text() {
        if (number != NOT_A_NUMBER) {
            if (digits == null) {
                digits = new byte[2 * Numbers.MAX_LENGTH];
            }
            text.wrap(digits, 0, Numbers.write(number, digits, 0));
        }
        return text;
    }
}
