package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import java.util.Arrays;

/**
 * Neighbouring elements, side by side in one byte array. An element costs two bytes for its offset, and two or eight more for its index
 * if the leaf has gaps. An integer takes the fewest bytes that hold it. An element larger than {@link #MAX_BYTES} has a leaf to
 * itself.
 */
final class Leaf extends Node {
    static final int MAX_ELEMENTS = 256;
    static final int MAX_BYTES = 8192;

    private static final int OBJECT_BYTES = 120;

    /** Marks the offset of an integer. */
    private static final int NUMBER = 0x8000;

    private static final byte[] NO_DATA = {};
    private static final char[] NO_OFFSETS = {};

    private LeafIndexes indexes = new LeafIndexes();
    private char[] offsets = NO_OFFSETS;
    private byte[] data = NO_DATA;
    private int used;

    Leaf(Object owner) {
        super(owner);
    }

    @Override
    Leaf copyFor(Object newOwner) {
        Leaf copy = new Leaf(newOwner);
        copy.count = count;
        copy.indexes = indexes.copy(offsets.length);
        copy.offsets = offsets.clone();
        copy.data = used > MAX_BYTES ? data : data.clone(); // a large element is replaced, never changed
        copy.used = used;
        return copy;
    }

    @Override
    long bytes() {
        return OBJECT_BYTES + data.length + (long) offsets.length * (Character.BYTES + indexes.bytesEach());
    }

    boolean isDense() {
        return indexes.bytesEach() == 0;
    }

    int capacity() {
        return offsets.length;
    }

    long index(int at) {
        return indexes.get(at);
    }

    /** The position of the first element from {@code index} on, or {@link #count}. */
    int ceiling(long index) {
        return indexes.ceiling(index, count);
    }

    boolean holds(int at, long index) {
        return at < count && index(at) == index;
    }

    void read(int at, Element element) {
        int start = start(at);
        int end = start(at + 1);
        element.index = index(at);
        if ((offsets[at] & NUMBER) == 0) {
            element.pointAt(data, start, end - start);
            return;
        }
        long number = data[end - 1];
        for (int i = end - 2; i >= start; i--) {
            number = number << Byte.SIZE | (data[i] & 0xFF);
        }
        element.number = number;
    }

    /** The bytes that a value takes, given its {@link Element#numberOf number}. */
    static int storedLength(Bytes text, long number) {
        return number == Element.NOT_A_NUMBER
                ? text.length()
                : (Long.SIZE - Long.numberOfLeadingZeros(number ^ (number >> 63))) / Byte.SIZE + 1;
    }

    /** Whether a value of that stored length can be added at, or else replace, a position. */
    boolean fits(int at, boolean adds, int length) {
        int others = adds ? count : count - 1;
        return others == 0 || (others < MAX_ELEMENTS && (long) used - (adds ? 0 : length(at)) + length <= MAX_BYTES);
    }

    /** Stores a value that {@link #fits}. It allocates first, so that it changes nothing if it runs out of memory. */
    void put(int at, boolean adds, long index, Bytes text, long number) {
        int length = storedLength(text, number);
        int start = start(at);
        int end = adds ? start : start(at + 1);
        int shift = length - (end - start);
        byte[] target = data;
        if (used + shift > data.length || used > MAX_BYTES || used + shift < data.length / 4) {
            target = Heap.allocate(capacityFor(used + shift, MAX_BYTES));
            System.arraycopy(data, 0, target, 0, start);
        }
        if (adds) {
            addIndex(at, index);
            System.arraycopy(offsets, at, offsets, at + 1, count++ - at);
        }
        if (shift != 0 || target != data) {
            System.arraycopy(data, end, target, end + shift, used - end);
            for (int i = at + 1; i < count; i++) {
                offsets[i] = (char) (offsets[i] + shift);
            }
            data = target;
            used += shift;
        }
        if (number == Element.NOT_A_NUMBER) {
            offsets[at] = (char) start;
            text.copyTo(data, start);
        } else {
            offsets[at] = (char) (start | NUMBER);
            for (int i = 0; i < length; i++) {
                data[start + i] = (byte) (number >> (Byte.SIZE * i));
            }
        }
    }

    private static int capacityFor(int needed, int most) {
        return needed >= most ? needed : Math.min(most, needed + needed / 2);
    }

    /** Makes room for one more element, and notes its index. */
    private void addIndex(int at, long index) {
        if (count == offsets.length) {
            setCapacity(capacityFor(count + 1, MAX_ELEMENTS));
        }
        indexes.insert(at, index, count, offsets.length);
    }

    private void setCapacity(int capacity) {
        char[] resized = Arrays.copyOf(offsets, capacity);
        indexes = indexes.copy(capacity);
        offsets = resized;
    }

    /** Removes the positions from {@code from} up to {@code to}, which are not all. */
    void remove(int from, int to) {
        indexes.remove(from, to, count, offsets.length);
        int start = start(from);
        int end = start(to);
        System.arraycopy(data, end, data, start, used - end);
        for (int i = to; i < count; i++) {
            offsets[i - (to - from)] = (char) (offsets[i] - (end - start));
        }
        used -= end - start;
        count -= to - from;
    }

    /** A new leaf with the elements from {@code at} on. */
    Leaf tail(int at) {
        Leaf tail = new Leaf(owner);
        tail.append(this, at);
        return tail;
    }

    /** Whether two leaves are so small that they should be one. */
    boolean shouldAbsorb(Leaf next) {
        return count + next.count <= MAX_ELEMENTS / 2 && (long) used + next.used <= MAX_BYTES / 2;
    }

    /** Adds the elements of a later leaf, from its position {@code from} on. */
    void append(Leaf source, int from) {
        int total = count + source.count - from;
        int start = source.start(from);
        long[] allIndexes = new long[total];
        Arrays.setAll(allIndexes, at -> at < count ? index(at) : source.index(at - count + from));
        char[] allOffsets = Arrays.copyOf(offsets, total);
        byte[] allData = Arrays.copyOf(data, used + source.used - start);
        System.arraycopy(source.data, start, allData, used, source.used - start);
        for (int at = count; at < total; at++) {
            allOffsets[at] = (char) (source.offsets[at - count + from] - start + used);
        }
        indexes = LeafIndexes.of(allIndexes);
        offsets = allOffsets;
        data = allData;
        used = allData.length;
        count = total;
    }

    /** Gives back the room that is spare, if that is more than one part in {@code parts}. */
    void shrink(int parts) {
        if (data.length - used > data.length / parts) {
            data = Arrays.copyOf(data, used);
        }
        if (offsets.length - count > offsets.length / parts) {
            setCapacity(count);
        }
    }

    private int start(int at) {
        return at == count ? used : offsets[at] & ~NUMBER;
    }

    private int length(int at) {
        return start(at + 1) - start(at);
    }
}
