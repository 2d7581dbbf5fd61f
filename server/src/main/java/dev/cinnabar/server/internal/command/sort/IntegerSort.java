package dev.cinnabar.server.internal.command.sort;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.command.core.RadixSort;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.ListValue;
import java.util.AbstractList;
import java.util.List;

/**
 * Sorts elements that are all integers which a double holds exactly. Those that tie are then the same text, so it needs no object
 * per element, whose collection would cost as much as the sorting.
 */
final class IntegerSort implements ListValue.Visitor {
    private static final long MAX_EXACT_INTEGER = 1L << 53;

    private final long[] integers;
    private int size;
    private boolean allExact = true;

    IntegerSort(int elements) {
        integers = new long[elements];
    }

    /** Returns whether all elements are such integers. */
    boolean addAll(ListValue list) {
        list.forEach(this);
        return allExact;
    }

    /** Returns whether all members are such integers. */
    boolean addAll(Cursor cursor) {
        while (allExact && cursor.next()) {
            Bytes text = cursor.member();
            integer(Numbers.parseOrSmallest(text.array(), text.offset(), text.length()));
        }
        return allExact;
    }

    @Override
    public void text(byte[] array, int offset, int length) {
        allExact = false;
    }

    @Override
    public void integer(long number) {
        allExact &= number >= -MAX_EXACT_INTEGER && number <= MAX_EXACT_INTEGER;
        integers[size++] = number;
    }

    /** The {@code count} elements from place {@code from} on. */
    List<Bytes> sorted(int from, int count, boolean descending) {
        long[] rising = RadixSort.sort(integers);
        return new AbstractList<>() {
            @Override
            public Bytes get(int index) {
                return Bytes.of(rising[descending ? rising.length - 1 - from - index : from + index]);
            }

            @Override
            public int size() {
                return count;
            }
        };
    }
}
