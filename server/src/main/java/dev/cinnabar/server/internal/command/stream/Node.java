package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.SpareArrays;
import dev.cinnabar.server.internal.base.resp.Args;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A run of consecutive entries in one byte array, each in a numbered slot.
 *
 * <p>An entry is a series of variable-length numbers and strings: its milliseconds less those of slot 0, its sequence
 * number, its number of fields, and then each field and value behind its length. An entry with the same fields as slot 0
 * gives zero as their number and stores only its values.
 *
 * <p>Bytes that have been written never change: a deletion only marks the slot. So a {@link #copy} shares the arrays.
 */
final class Node {
    /** Takes each field and each value in turn. */
    interface WordSink {
        void word(byte[] array, int offset, int length);
    }

    /** The arrays of dropped nodes, which a capped stream needs again at its other end. */
    static final class Spares {
        private final SpareArrays data = new SpareArrays();
        private int @Nullable [] starts;

        long bytes() {
            return data.bytes() + (starts == null ? 0 : (long) Integer.BYTES * starts.length);
        }
    }

    private static final int LARGEST_FIRST_ALLOCATION = 4096;
    private static final int OBJECT_BYTES = 96;
    private static final int SPARE_PARTS = 8;

    /** The number of slots, deleted ones included. */
    int slots;
    /** The number of entries that are not deleted. */
    int live;
    /** The first slot that is not deleted. */
    int first;

    private final long baseMillis;
    private byte[] data;
    private int[] starts;
    private int used;
    private @Nullable BitSet deleted;
    /** Whether the free space at the arrays' ends belongs to another node. */
    private boolean borrowed;

    /** Whether another node may read the arrays. */
    private boolean shared;

    /** A stream's first node. */
    Node(long baseMillis) {
        this(baseMillis, new byte[0], new int[1]);
    }

    private Node(long baseMillis, byte[] data, int[] starts) {
        this.baseMillis = baseMillis;
        this.data = data;
        this.starts = starts;
    }

    /** The node to follow this one, with room for as much as this holds, and for a first entry of about {@code entryBytes}. */
    Node successor(long millis, int entryBytes, @Nullable Spares spares) {
        int least = Math.max(entryBytes, Math.min(LARGEST_FIRST_ALLOCATION, used));
        int size = Math.max(least, Math.min(LARGEST_FIRST_ALLOCATION, used + used / (2 * SPARE_PARTS)));
        if (spares == null) {
            return new Node(millis, Heap.allocate(size), new int[slots]);
        }
        byte[] spareData = spares.data.take(least, (long) least + least / SPARE_PARTS, size);
        int[] spareStarts = spares.starts;
        spares.starts = null;
        return new Node(
                millis, spareData, spareStarts != null && spareStarts.length == slots ? spareStarts : new int[slots]);
    }

    /** Gives up the arrays of a node that has been dropped from a stream that still holds {@code streamBytes}. */
    void recycle(Spares spares, long streamBytes) {
        if (shared) {
            spares.data.trim(streamBytes);
        } else {
            spares.data.give(data, streamBytes);
            spares.starts = streamBytes == 0 ? null : starts;
        }
    }

    Node copy() {
        Node copy = new Node(baseMillis, data, starts);
        copy.slots = slots;
        copy.live = live;
        copy.first = first;
        copy.used = used;
        copy.deleted = deleted == null ? null : (BitSet) deleted.clone();
        copy.borrowed = true;
        copy.shared = true;
        shared = true;
        return copy;
    }

    int usedBytes() {
        return used;
    }

    long bytes() {
        return OBJECT_BYTES + data.length + (long) Integer.BYTES * starts.length;
    }

    /** Appends the fields and values that stand in {@code words} from {@code from} on. */
    void append(StreamId id, Args words, int from, boolean valuesOnly) {
        int pairs = valuesOnly ? 0 : (words.count() - from) / 2;
        int firstStored = valuesOnly ? from + 1 : from;
        int step = valuesOnly ? 2 : 1;
        int size = numberSize(id.millis() - baseMillis) + numberSize(id.sequence()) + numberSize(pairs);
        for (int i = firstStored; i < words.count(); i += step) {
            size += numberSize(words.at(i).length()) + words.at(i).length();
        }
        reserve(size);
        int at = put(pairs, put(id.sequence(), put(id.millis() - baseMillis, used)));
        for (int i = firstStored; i < words.count(); i += step) {
            at = words.at(i).copyTo(data, put(words.at(i).length(), at));
        }
        starts[slots++] = used;
        used = at;
        live++;
    }

    /** Gives back spare room, once no more entries are expected. */
    void seal() {
        if (data.length - used > used / SPARE_PARTS) {
            data = Arrays.copyOf(data, used);
        }
        if (starts.length > slots) {
            starts = Arrays.copyOf(starts, slots);
        }
    }

    boolean isLive(int slot) {
        return slot >= first && (deleted == null || !deleted.get(slot));
    }

    /** Deletes a live entry. */
    void delete(int slot) {
        live--;
        if (slot == first) {
            first = deleted == null ? slot + 1 : deleted.nextClearBit(slot + 1);
            return;
        }
        if (deleted == null) {
            deleted = new BitSet();
        }
        deleted.set(slot);
    }

    StreamId id(int slot) {
        return new StreamId(millis(slot), sequence(slot));
    }

    long millis(int slot) {
        return baseMillis + number(starts[slot]);
    }

    long sequence(int slot) {
        return number(skipNumber(starts[slot]));
    }

    int compare(int slot, StreamId id) {
        long millis = millis(slot);
        return millis != id.millis()
                ? Long.compareUnsigned(millis, id.millis())
                : Long.compareUnsigned(sequence(slot), id.sequence());
    }

    /** Whether the node's IDs all come after {@code id}. It seldom has to look at the entries. */
    boolean startsAfter(StreamId id) {
        return baseMillis != id.millis() ? Long.compareUnsigned(baseMillis, id.millis()) > 0 : compare(0, id) > 0;
    }

    /** The first slot whose ID is at least {@code id}, or {@link #slots}. */
    int ceiling(StreamId id) {
        int low = 0;
        for (int high = slots; low < high; ) {
            int middle = (low + high) >>> 1;
            if (compare(middle, id) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Whether an entry is known to have the fields of slot 0. */
    boolean sharesFields(int slot) {
        return slot == 0 || number(body(slot)) == 0;
    }

    int fieldCount(int slot) {
        long stored = number(body(slot));
        return (int) (stored != 0 ? stored : number(body(0)));
    }

    void words(int slot, WordSink sink) {
        int body = body(slot);
        int at = skipNumber(body);
        long pairs = number(body);
        if (pairs != 0) {
            for (long i = 2 * pairs; i > 0; i--) {
                at = word(at, sink);
            }
            return;
        }
        int model = body(0);
        int fieldAt = skipNumber(model);
        for (long i = number(model); i > 0; i--) {
            fieldAt = skipWord(word(fieldAt, sink));
            at = word(at, sink);
        }
    }

    private int word(int at, WordSink sink) {
        int length = (int) number(at);
        int start = skipNumber(at);
        sink.word(data, start, length);
        return start + length;
    }

    private int skipWord(int at) {
        return skipNumber(at) + (int) number(at);
    }

    /** The position of an entry's number of fields. */
    private int body(int slot) {
        return skipNumber(skipNumber(starts[slot]));
    }

    private long number(int position) {
        long value = data[position];
        if (value >= 0) {
            return value;
        }
        value = 0;
        for (int at = position, shift = 0; ; at++, shift += 7) {
            value |= (data[at] & 0x7FL) << shift;
            if (data[at] >= 0) {
                return value;
            }
        }
    }

    private int skipNumber(int position) {
        int at = position;
        while (data[at] < 0) {
            at++;
        }
        return at + 1;
    }

    boolean hasFieldsOfFirstSlot(Args words, int from) {
        int at = body(0);
        if (number(at) * 2 != words.count() - from) {
            return false;
        }
        at = skipNumber(at);
        for (int i = from; i < words.count(); i += 2) {
            Bytes field = words.at(i);
            if (number(at) != field.length() || !field.isAt(data, skipNumber(at))) {
                return false;
            }
            at = skipWord(skipNumber(at) + field.length());
        }
        return true;
    }

    private void reserve(int size) {
        if (borrowed || size > data.length - used) {
            data = Arrays.copyOf(data, used + Math.max(size, used / 2));
        }
        if (borrowed || slots == starts.length) {
            starts = Arrays.copyOf(starts, slots + 1 + slots / 2);
        }
        borrowed = false;
    }

    private int put(long number, int position) {
        int at = position;
        long rest = number;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            data[at++] = (byte) (rest | 0x80);
        }
        data[at] = (byte) rest;
        return at + 1;
    }

    private static int numberSize(long number) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(number | 1)) / 7;
    }
}
