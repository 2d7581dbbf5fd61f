package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Heap;
import java.util.Arrays;

/** A run of a large list, with spare room at the end where it grows. */
final class Chunk extends ListBlock {
    static final int TARGET_BYTES = 8192;
    private static final int OVERHEAD_BYTES = 64;

    /** The number that its list gives to its first element. */
    long firstNumber;

    private byte[] array;
    private int start;
    private int end;
    private int count;
    /** Another chunk may read the array, so it is copied before it is written. */
    private boolean shared;

    Chunk(byte[] array, boolean growsLeft) {
        this.array = array;
        start = growsLeft ? array.length : 0;
        end = start;
    }

    /** A copy of the {@code count} elements between two positions of a run. */
    Chunk(ListBlock run, int from, int to, int count) {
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

    boolean isShared() {
        return shared;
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
            at = reallocate(from, to, inserted, needed >= TARGET_BYTES ? needed : Math.min(TARGET_BYTES, needed * 2));
        }
        count += countChange;
        return at;
    }

    int roomAt(boolean left) {
        return left ? start : array.length - end;
    }

    /** Gives the spare room back if it is more than that many {@code eighths} of the array. */
    void shrinkIfSpareOver(int eighths) {
        if (array.length - used() > (long) array.length * eighths / 8) {
            reallocate(end, end, 0, used());
        }
    }

    private int reallocate(int from, int to, int inserted, int capacity) {
        int head = from - start;
        int needed = head + inserted + end - to;
        byte[] target = Heap.allocate(capacity);
        // Most of the room goes to the end that is growing. The other end gets some too, so that pushes at alternate
        // ends do not copy each time.
        int spare = capacity - needed;
        int newStart = head == 0 ? spare - spare / 4 : spare / 4;
        System.arraycopy(array, start, target, newStart, head);
        System.arraycopy(array, to, target, newStart + head + inserted, end - to);
        array = target;
        shared = false;
        start = newStart;
        end = newStart + needed;
        return newStart + head;
    }
}
