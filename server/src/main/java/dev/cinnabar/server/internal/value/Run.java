package dev.cinnabar.server.internal.value;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.LittleEndian;

/**
 * Consecutive list elements in one array: all of a small list, or one chunk of a large one. Each element has its length
 * before and after it, so it can be read in both directions: one byte, or a marker on the outside and four bytes.
 */
abstract class Run {
    private static final int LONG_MARKER = 0xFF;
    private static final int LONG_LENGTH_BYTES = 5;

    abstract byte[] array();

    abstract int start();

    abstract int end();

    abstract int count();

    /** Replaces the bytes between two positions with room for {@code inserted}, and returns that room's position. */
    abstract int splice(int from, int to, int inserted, int countChange);

    static int size(int length) {
        return length < LONG_MARKER ? length + 2 : length + 2 * LONG_LENGTH_BYTES;
    }

    /** Replaces the bytes between two positions with one element. */
    final void put(int from, int to, Bytes element, int countChange) {
        int length = element.length();
        int at = splice(from, to, size(length), countChange);
        byte[] array = array();
        byte edge = (byte) Math.min(length, LONG_MARKER);
        array[at] = edge;
        array[at + size(length) - 1] = edge;
        if (length < LONG_MARKER) {
            element.copyTo(array, at + 1);
        } else {
            LittleEndian.putInt(array, at + 1, length);
            LittleEndian.putInt(array, element.copyTo(array, at + LONG_LENGTH_BYTES), length);
        }
    }

    /** Points {@code view} at the element that starts at {@code at}. */
    static void read(byte[] array, int at, Bytes view) {
        int length = lengthAfter(array, at);
        view.wrap(array, at + (length < LONG_MARKER ? 1 : LONG_LENGTH_BYTES), length);
    }

    static int after(byte[] array, int at) {
        return at + size(lengthAfter(array, at));
    }

    static int before(byte[] array, int at) {
        int length = array[at - 1] & 0xFF;
        return at - size(length < LONG_MARKER ? length : LittleEndian.getInt(array, at - LONG_LENGTH_BYTES));
    }

    /** The position of the element at {@code index}; of the end, for the count. */
    final int position(int index) {
        byte[] array = array();
        boolean fromStart = index <= count() / 2;
        int at = fromStart ? start() : end();
        for (int steps = fromStart ? index : count() - index; steps > 0; steps--) {
            at = fromStart ? after(array, at) : before(array, at);
        }
        return at;
    }

    /** Removes {@code elements} elements from one end. */
    final void drop(boolean left, int elements) {
        int cut = position(left ? elements : count() - elements);
        splice(left ? start() : cut, left ? cut : end(), 0, -elements);
    }

    /** Removes up to {@code limit} elements equal to {@code value}, from one end on, and returns how many. */
    final int removeEqual(Bytes value, long limit, boolean fromLeft) {
        Bytes element = new Bytes();
        int removed = 0;
        int at = fromLeft ? start() : end();
        while (removed < limit && at != (fromLeft ? end() : start())) {
            int from = fromLeft ? at : before(array(), at);
            int to = fromLeft ? after(array(), at) : at;
            read(array(), from, element);
            if (element.equals(value)) {
                at = splice(from, to, 0, -1);
                removed++;
            } else {
                at = fromLeft ? to : from;
            }
        }
        return removed;
    }

    private static int lengthAfter(byte[] array, int at) {
        int length = array[at] & 0xFF;
        return length < LONG_MARKER ? length : LittleEndian.getInt(array, at + 1);
    }
}
