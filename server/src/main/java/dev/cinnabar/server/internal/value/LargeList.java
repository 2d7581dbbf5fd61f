package dev.cinnabar.server.internal.value;

import dev.cinnabar.server.internal.bytes.Bytes;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A large list: a ring of {@link Chunk}s. */
final class LargeList extends LargeCollection {
    private static final int OVERHEAD_BYTES = 80;

    private Chunk[] ring = new Chunk[4];
    private int head;
    private int chunks;
    private long size;
    private long chunkBytes;

    int chunks() {
        return chunks;
    }

    Chunk chunk(int index) {
        return ring[(head + index) & (ring.length - 1)];
    }

    void push(boolean left, Bytes element) {
        int bytes = Run.size(element.length());
        if (chunks == 0 || chunk(left ? 0 : chunks - 1).used() + (long) bytes > Chunk.TARGET_BYTES) {
            boolean filledOne = chunks > 0 && chunk(left ? 0 : chunks - 1).used() > Chunk.TARGET_BYTES / 2;
            int capacity = filledOne && bytes < Chunk.TARGET_BYTES / 2 ? Chunk.TARGET_BYTES : bytes;
            insert(left ? 0 : chunks, new Chunk(capacity, left));
        }
        Chunk chunk = chunk(left ? 0 : chunks - 1);
        int at = left ? chunk.start() : chunk.end();
        uncount(chunk);
        chunk.put(at, at, element, 1);
        count(chunk);
    }

    void drop(boolean left, long elements) {
        for (long rest = elements; rest > 0; ) {
            int index = left ? 0 : chunks - 1;
            Chunk chunk = chunk(index);
            int dropped = (int) Math.min(rest, chunk.count());
            rest -= dropped;
            if (dropped == chunk.count()) {
                remove(index);
            } else {
                chunk.drop(left, dropped);
                size -= dropped;
            }
        }
    }

    /** Lets {@code change} edit a chunk in any way, and then restores the counts and the chunk's bounds. */
    void edit(int index, Consumer<Run> change) {
        Chunk chunk = chunk(index);
        uncount(chunk);
        change.accept(chunk);
        Chunk second = null;
        if (chunk.used() > Chunk.TARGET_BYTES && chunk.count() > 1) {
            int moved = chunk.count() / 2;
            second = new Chunk(chunk, chunk.position(chunk.count() - moved), chunk.end(), moved);
            chunk.drop(false, moved);
        }
        chunk.shrinkIfSparse();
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
            head = (head - 1) & (ring.length - 1);
        } else {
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
        return chunkBytes + (long) Integer.BYTES * ring.length + OVERHEAD_BYTES;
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
