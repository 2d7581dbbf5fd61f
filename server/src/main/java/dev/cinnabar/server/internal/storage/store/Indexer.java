package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Builds the index of a new table whose entries were all {@linkplain Table#append appended}. Inserting one entry after
 * another would wait for memory each time, and move each slot several times as the index grows. Here the entries are read
 * in the order of their pages and distributed to segments of the final size, and each segment is then sorted within the cache.
 */
public final class Indexer {
    /** Slots reach a segment this many at a time, because finding its page of memory costs more than writing them. */
    private static final int BUFFERED_SLOTS = 32;

    private final Table table;
    private final @Nullable LongUnaryOperator deadlineOf;
    private final List<Segment> segments;
    private final int cellBits;
    private final int[] segmentOfCell;
    private final long[] buffers;
    private final int[] bufferSizes;
    private final long[] earliest;
    private final long[] sorted;
    private final int[] starts;
    private int pagesRead;
    private int segmentsSorted;
    private boolean duplicate;

    /** {@code deadlineOf} gives each entry's deadline, and is null if none has one. */
    public Indexer(Table table, @Nullable LongUnaryOperator deadlineOf) {
        this.table = table;
        this.deadlineOf = deadlineOf;
        segments = table.index.layOut(table.size());
        cellBits = table.index.cellBits();
        segmentOfCell = new int[Table.END >>> cellBits];
        Arrays.setAll(segmentOfCell, cell -> table.index.segment(cell << cellBits).number);
        buffers = new long[segments.size() * BUFFERED_SLOTS];
        bufferSizes = new int[segments.size()];
        earliest = new long[segments.size()];
        Arrays.fill(earliest, Table.NEVER);
        sorted = new long[segments.get(0).slots.length];
        starts = new int[sorted.length];
    }

    /** Does a millisecond's work or less, and returns whether more is left. */
    public boolean step() {
        if (duplicate || segmentsSorted == segments.size()) {
            return false;
        } else if (pagesRead < table.arena.pageCount()) {
            table.arena.walkPage(pagesRead++, this::distribute);
        } else if (pagesRead == table.arena.pageCount()) {
            table.arena.walkLargeBlocks(this::distribute);
            pagesRead++;
        } else {
            sort(segments.get(segmentsSorted++));
        }
        return true;
    }

    /** Does all that is left. Returns false if a key came twice, in which case the table must be dropped. */
    public boolean finish() {
        boolean more = true;
        while (more) {
            more = step();
        }
        return !duplicate;
    }

    private int distribute(long entry) {
        int hash = table.hashOf(entry);
        int number = segmentOfCell[hash >>> cellBits];
        long slot = Segment.floor(hash) | entry;
        long deadline = deadlineOf == null ? Table.NEVER : deadlineOf.applyAsLong(entry);
        if (deadline != Table.NEVER) {
            slot |= Segment.DEADLINE_BIT;
            earliest[number] = Math.min(earliest[number], deadline);
        }
        buffers[number * BUFFERED_SLOTS + bufferSizes[number]] = slot;
        if (++bufferSizes[number] == BUFFERED_SLOTS) {
            flush(segments.get(number));
        }
        return table.size(entry);
    }

    private void flush(Segment segment) {
        int count = bufferSizes[segment.number];
        bufferSizes[segment.number] = 0;
        if (segment.count + count <= segment.capacity) {
            System.arraycopy(buffers, segment.number * BUFFERED_SLOTS, segment.slots, segment.count, count);
            segment.count += count;
        } else {
            duplicate = true; // different keys would have to miss their mean by over ten standard deviations
        }
    }

    private void sort(Segment segment) {
        flush(segment);
        segment.due = earliest[segment.number];
        sortByHome(segment);
        for (int i = 1; i < segment.count && !duplicate; i++) {
            if (Segment.hash(sorted[i]) <= Segment.hash(sorted[i - 1])) {
                moveBack(i);
            }
        }
        sorted[segment.count] = Segment.EMPTY;
        segment.refill(segment.low, segment.high, sorted, 0);
    }

    private void sortByHome(Segment segment) {
        long[] slots = segment.slots;
        Arrays.fill(starts, 0);
        for (int i = 0; i < segment.count; i++) {
            starts[segment.home(Segment.hash(slots[i])) + 1]++;
        }
        for (int home = 1, total = 0; home < starts.length; home++) {
            total += starts[home];
            starts[home] = total;
        }
        for (int i = 0; i < segment.count; i++) {
            sorted[starts[segment.home(Segment.hash(slots[i]))]++] = slots[i];
        }
    }

    private void moveBack(int from) {
        long slot = sorted[from];
        int at = from;
        for (; at > 0 && Segment.hash(slot) <= Segment.hash(sorted[at - 1]); at--) {
            sorted[at] = sorted[at - 1];
            duplicate |= Segment.sameHash(slot, sorted[at])
                    && table.compareKey(table.key(Segment.block(slot), new Bytes()), Segment.block(sorted[at])) == 0;
        }
        sorted[at] = slot;
    }
}
