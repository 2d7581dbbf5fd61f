package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;

/**
 * An element as a list stores it: between two equal edge bytes, so that it can be read in both directions. An edge is the
 * length of a short text, or says how many bytes an integer has, or marks a long text with its length on both sides.
 */
final class ListElement {
    private static final int LONG_EDGE = 0xFF;
    /** The edges above this are this plus the width of an integer. */
    private static final int MAX_SHORT_LENGTH = LONG_EDGE - 1 - Long.BYTES;

    private static final int LONG_EDGE_BYTES = 1 + Integer.BYTES;

    private Bytes text;
    private long number;
    private int edge;

    ListElement(Bytes text) {
        this.text = text;
        number = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
        if (number != Long.MIN_VALUE) {
            edge = MAX_SHORT_LENGTH + LittleEndian.signedWidth(number);
        } else {
            edge = text.length() <= MAX_SHORT_LENGTH ? text.length() : LONG_EDGE;
        }
    }

    int size() {
        return edge == LONG_EDGE ? text.length() + 2 * LONG_EDGE_BYTES : shortSize(edge);
    }

    void write(byte[] array, int at) {
        array[at] = (byte) edge;
        array[at + size() - 1] = (byte) edge;
        if (edge <= MAX_SHORT_LENGTH) {
            text.copyTo(array, at + 1);
        } else if (edge == LONG_EDGE) {
            LittleEndian.putInt(array, at + 1, text.length());
            LittleEndian.putInt(array, text.copyTo(array, at + LONG_EDGE_BYTES), text.length());
        } else {
            LittleEndian.putSigned(array, at + 1, edge - MAX_SHORT_LENGTH, number);
        }
    }

    /** Whether the element that starts at {@code at} is equal to this one. */
    boolean isAt(byte[] array, int at) {
        if (array[at] != (byte) edge) {
            return false;
        } else if (edge <= MAX_SHORT_LENGTH) {
            return text.isAt(array, at + 1);
        } else if (edge == LONG_EDGE) {
            return LittleEndian.getInt(array, at + 1) == text.length() && text.isAt(array, at + LONG_EDGE_BYTES);
        }
        return LittleEndian.getSigned(array, at + 1, edge - MAX_SHORT_LENGTH) == number;
    }

    /** Points {@code view} at the element that starts at {@code at}. An integer is spelt out in {@code digits}. */
    static void read(byte[] array, int at, Bytes view, byte[] digits) {
        int edge = array[at] & 0xFF;
        if (edge <= MAX_SHORT_LENGTH) {
            view.wrap(array, at + 1, edge);
        } else if (edge == LONG_EDGE) {
            view.wrap(array, at + LONG_EDGE_BYTES, LittleEndian.getInt(array, at + 1));
        } else {
            long number = LittleEndian.getSigned(array, at + 1, edge - MAX_SHORT_LENGTH);
            view.wrap(digits, 0, Numbers.write(number, digits, 0));
        }
    }

    /** Shows {@code visitor} the elements between two positions. */
    static void visit(byte[] array, int from, int to, ListValue.Visitor visitor) {
        for (int at = from; at < to; ) {
            int edge = array[at] & 0xFF;
            if (edge <= MAX_SHORT_LENGTH) {
                visitor.text(array, at + 1, edge);
                at += shortSize(edge);
            } else if (edge == LONG_EDGE) {
                visitor.text(array, at + LONG_EDGE_BYTES, LittleEndian.getInt(array, at + 1));
                at = after(array, at);
            } else {
                visitor.integer(LittleEndian.getSigned(array, at + 1, edge - MAX_SHORT_LENGTH));
                at += shortSize(edge);
            }
        }
    }

    /** The position after the element that starts at {@code at}. */
    static int after(byte[] array, int at) {
        int edge = array[at] & 0xFF;
        return at + (edge == LONG_EDGE ? LittleEndian.getInt(array, at + 1) + 2 * LONG_EDGE_BYTES : shortSize(edge));
    }

    /** The start of the element that ends at {@code at}. */
    static int before(byte[] array, int at) {
        int edge = array[at - 1] & 0xFF;
        return at
                - (edge == LONG_EDGE
                        ? LittleEndian.getInt(array, at - LONG_EDGE_BYTES) + 2 * LONG_EDGE_BYTES
                        : shortSize(edge));
    }

    private static int shortSize(int edge) {
        return 2 + (edge <= MAX_SHORT_LENGTH ? edge : edge - MAX_SHORT_LENGTH);
    }
}
