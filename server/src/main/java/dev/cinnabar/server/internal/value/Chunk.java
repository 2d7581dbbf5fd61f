package dev.cinnabar.server.internal.value;

import dev.cinnabar.server.internal.bytes.Heap;
import java.util.Arrays;

/** A run of a large list, with spare room at the end where it grows. */
final class Chunk extends Run {
    static final int TARGET_BYTES = 8192;
    /** Spare room is one part in this many of what is in use. */
    static final int SPARE_PARTS = 8;

    private static final int MIN_SPARE_BYTES = 256;
    private static final int OVERHEAD_BYTES = 64;

    /** The number that its list gives to its first element. */
    long firstNumber;

    private byte[] array;
    private int start;
    private int end;
    private int count;
    /** Another chunk may read the array, so it is copied before it is written. */
    private boolean shared;

    Chunk(int capacity, boolean growsLeft) {
        array = Heap.allocate(capacity);
        start = growsLeft ? capacity : 0;
        end = start;
    }

    /** A copy of the {@code count} elements between two positions of a run. */
    Chunk(Run run, int from, int to, int count) {
        this.array = Arrays.copyOfRange(run.array(), from, to);
        this.end = array.length;
        this.count = count;
    }

    private Chunk(Chunk original) {
        array = original.array;
        start = original.start;
        end = original.end;
        count = original.count;
        shared = true;
    }

    /** A copy that costs nothing until either is written. */
    Chunk share() {
        shared = true;
        return new Chunk(this);
    }

    long bytes() {
        return (long) array.length + OVERHEAD_BYTES;
    }

    int used() {
        return end - start;
    }

    @Override
    byte[] array() {
        return array;
    }

    @Override
    int start() {
        return start;
    }

    @Override
    int end() {
        return end;
    }

    @Override
    int count() {
        return count;
    }

    @Override
    int splice(int from, int to, int inserted, int countChange) {
        int at;
        if (from == start && to >= inserted && (inserted == 0 || !shared)) {
            start = to - inserted;
            at = start;
        } else if (inserted - (to - from) <= array.length - end && (!shared || (inserted == 0 && to == end))) {
            System.arraycopy(array, to, array, from + inserted, end - to);
            end += inserted - (to - from);
            at = from;
        } else {
            int needed = used() - (to - from) + inserted;
            at = moveTo(arrayFor(needed), from, to, inserted);
        }
        count += countChange;
        return at;
    }

    void shrinkIfSparse() {
        if (used() < array.length / 4) {
            moveTo(Heap.allocate(used()), end, end, 0);
        }
    }

    /** A queue or a capped list creeps through its array, and can go on in the same one. */
    private byte[] arrayFor(int needed) {
        int spare = Math.min(Math.max(needed / SPARE_PARTS, MIN_SPARE_BYTES), Math.max(0, TARGET_BYTES - needed));
        return !shared && array.length - needed >= spare / 2 ? array : Heap.allocate(needed + spare);
    }

    private int moveTo(byte[] target, int from, int to, int inserted) {
        int head = from - start;
        int needed = head + inserted + end - to;
        // Most of the room goes where the chunk is growing; some goes to the other end, lest the two take turns.
        int spare = target.length - needed;
        int newStart = head == 0 ? spare - spare / 4 : spare / 4;
        // Within one array, neither part may be written over before it has moved.
        if (newStart <= start) {
            System.arraycopy(array, start, target, newStart, head);
        }
        System.arraycopy(array, to, target, newStart + head + inserted, end - to);
        if (newStart > start) {
            System.arraycopy(array, start, target, newStart, head);
        }
        array = target;
        shared = false;
        start = newStart;
        end = newStart + needed;
        return newStart + head;
    }
}
