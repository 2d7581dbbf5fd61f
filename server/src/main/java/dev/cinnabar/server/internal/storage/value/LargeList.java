package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.SpareArrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A large list: a ring of {@link Chunk}s. */
final class LargeList extends LargeCollection {
    private static final int OVERHEAD_BYTES = 80;
    private static final int MIN_CHUNK_BYTES = 1024;
    private static final int SPARE_PARTS = 8;

    private Chunk[] ring = new Chunk[4];
    private int head;
    private int chunks;
    private long size;
    private long chunkBytes;

    /** The arrays of emptied chunks, which a queue needs again at its other end. Made on first use. */
    private @Nullable SpareArrays spares;

    /**
     * Whether the chunks' first numbers rise by their counts. Work at the ends keeps that so, by going below zero if need
     * be; after a change in the middle, the next search numbers them again.
     */
    private boolean numbered = true;

    int chunks() {
        return chunks;
    }

    Chunk chunk(int index) {
        return ring[(head + index) & (ring.length - 1)];
    }

    /** The chunk that holds the element at {@code index}, and the element's index in that. */
    Place locate(long index) {
        int last = chunks - 1;
        if (index < chunk(0).count()) {
            return new Place(0, (int) index);
        }
        if (index >= size - chunk(last).count()) {
            return new Place(last, (int) (index - size + chunk(last).count()));
        }
        for (int i = 1; !numbered && i < chunks; i++) {
            chunk(i).firstNumber = chunk(i - 1).firstNumber + chunk(i - 1).count();
        }
        numbered = true;
        long number = chunk(0).firstNumber + index;
        int low = 0;
        while (low < last) {
            int middle = (low + last + 1) >>> 1;
            if (chunk(middle).firstNumber <= number) {
                low = middle;
            } else {
                last = middle - 1;
            }
        }
        return new Place(low, (int) (number - chunk(low).firstNumber));
    }

    /** Where an element is. */
    record Place(int chunk, int index) {}

    void push(boolean left, ListElement element) {
        if (chunks == 0 || chunk(left ? 0 : chunks - 1).roomAt(left) < element.size()) {
            extend(left, element.size());
        }
        Chunk chunk = chunk(left ? 0 : chunks - 1);
        int at = left ? chunk.start() : chunk.end();
        uncount(chunk);
        chunk.put(at, at, element, 1);
        chunk.firstNumber -= left ? 1 : 0;
        count(chunk);
    }

    /** Adds a chunk in proportion to the list. Growing one instead would leave its old arrays as garbage. */
    private void extend(boolean left, int elementBytes) {
        if (chunks > 0) {
            Chunk full = chunk(left ? 0 : chunks - 1);
            long before = full.bytes();
            full.shrinkIfSpareOver(1);
            chunkBytes += full.bytes() - before;
        }
        int room = (int) Math.min(Math.max(MIN_CHUNK_BYTES, chunkBytes / SPARE_PARTS), Chunk.TARGET_BYTES);
        int size = Math.max(1, room / elementBytes) * elementBytes;
        int leeway = size / SPARE_PARTS;
        byte[] array = spares == null
                ? Heap.allocate(size)
                : spares.take(Math.max(elementBytes, size - leeway), (long) size + leeway, size);
        insert(left ? 0 : chunks, new Chunk(array, left));
    }

    void drop(boolean left, long elements) {
        for (long rest = elements; rest > 0; ) {
            int index = left ? 0 : chunks - 1;
            Chunk chunk = chunk(index);
            int dropped = (int) Math.min(rest, chunk.count());
            rest -= dropped;
            if (dropped == chunk.count()) {
                remove(index);
                recycle(chunk);
            } else {
                chunk.drop(left, dropped);
                chunk.firstNumber += left ? dropped : 0;
                size -= dropped;
            }
        }
    }

    private void recycle(Chunk emptied) {
        if (spares == null) {
            spares = new SpareArrays();
        }
        if (!emptied.isShared()) {
            spares.give(emptied.array(), chunkBytes);
        }
    }

    @Override
    public void tidy(long elements) {
        if (spares != null) {
            spares.trim(chunkBytes);
        }
    }

    /** Lets {@code change} edit a chunk in any way, and then restores the counts and the chunk's bounds. */
    void edit(int index, Consumer<ListBlock> change) {
        Chunk chunk = chunk(index);
        uncount(chunk);
        int before = chunk.count();
        change.accept(chunk);
        if (index == 0) {
            chunk.firstNumber -= chunk.count() - before;
        } else if (index < chunks - 1) {
            numbered &= chunk.count() == before;
        }
        Chunk second = null;
        if (chunk.used() > Chunk.TARGET_BYTES && chunk.count() > 1) {
            int moved = chunk.count() / 2;
            second = new Chunk(chunk, chunk.position(chunk.count() - moved), chunk.end(), moved);
            chunk.drop(false, moved);
        }
        chunk.shrinkIfSpareOver(6);
        count(chunk);
        if (second != null) {
            insert(index + 1, second);
        }
    }

    /** Removes the chunks that {@link #edit} has emptied. */
    void dropEmptyChunks() {
        int kept = 0;
        for (int i = 0; i < chunks; i++) {
            Chunk chunk = chunk(i);
            set(i, null);
            if (chunk.count() > 0) {
                set(kept++, chunk);
            } else {
                uncount(chunk);
            }
        }
        chunks = kept;
    }

    void insert(int index, Chunk chunk) {
        if (chunks == ring.length) {
            resize(chunks * 2);
        }
        if (index == 0) {
            chunk.firstNumber = chunks == 0 ? 0 : chunk(0).firstNumber - chunk.count();
            head = (head - 1) & (ring.length - 1);
        } else {
            chunk.firstNumber = chunk(index - 1).firstNumber + chunk(index - 1).count();
            for (int i = chunks; i > index; i--) {
                set(i, chunk(i - 1));
            }
        }
        set(index, chunk);
        chunks++;
        count(chunk);
    }

    /** Removes the first or the last chunk. */
    private void remove(int index) {
        uncount(chunk(index));
        set(index, null);
        head = index == 0 ? (head + 1) & (ring.length - 1) : head;
        if (--chunks < ring.length / 8) {
            resize(ring.length / 2);
        }
    }

    private void resize(int capacity) {
        Chunk[] resized = new Chunk[capacity];
        for (int i = 0; i < chunks; i++) {
            resized[i] = chunk(i);
        }
        ring = resized;
        head = 0;
    }

    private void set(int index, @Nullable Chunk chunk) {
        ring[(head + index) & (ring.length - 1)] = chunk;
    }

    private void count(Chunk chunk) {
        size += chunk.count();
        chunkBytes += chunk.bytes();
    }

    private void uncount(Chunk chunk) {
        size -= chunk.count();
        chunkBytes -= chunk.bytes();
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public long bytes() {
        return chunkBytes + (spares == null ? 0 : spares.bytes()) + (long) Integer.BYTES * ring.length + OVERHEAD_BYTES;
    }

    @Override
    public LargeList copy() {
        LargeList copy = new LargeList();
        for (int i = 0; i < chunks; i++) {
            copy.insert(i, chunk(i).share());
        }
        return copy;
    }

    @Override
    public String encoding() {
        return "quicklist";
    }

    @Override
    public Frozen freeze(Consumer<Cursor> sink) {
        LargeList frozen = copy();
        Cursor cursor = new ListCursor(frozen, frozen.chunk(0), 0, 0, false);
        return count -> {
            for (int i = 0; i < count; i++) {
                if (!cursor.next()) {
                    return true;
                }
                sink.accept(cursor);
            }
            return false;
        };
    }
}
