package dev.cinnabar.server.internal.storage.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongUnaryOperator;

/**
 * Maps hashes to blocks. The range of hashes is cut into {@link Segment}s of equal capacity, found through a directory
 * on the hash's top bits. A full segment and a few neighbours are spread over one segment more, so growth never takes
 * more than some tens of microseconds, makes no garbage, and keeps the index about three quarters full at every size.
 * A scan's cursor is simply a hash, which no resizing can invalidate.
 */
final class HashIndex {
    /** One more than the largest hash; the cursor of a finished scan. */
    static final int END = 1 << Segment.HASH_BITS;

    private static final int SEGMENT_CAPACITY = 4096;
    private static final int MIN_CAPACITY = 8;
    private static final int GROUP_SIZE = 4;
    private static final int MIN_CELLS_PER_SEGMENT = 16;
    private static final double TARGET_LOAD = 0.78;
    private static final double SINGLE_SEGMENT_LOAD = 0.6;
    private static final int SEGMENT_OVERHEAD_BYTES = 80;
    private static final int RECENT_SLOTS = 512;
    /** Deleting more in one step would hold requests up, the more so before the JIT has compiled that code. */
    private static final int MAX_DUE_PER_SWEEP = 256;

    private static final long[] NO_SLOTS = {Segment.EMPTY};

    private final List<Segment> segments = new ArrayList<>(1);
    private Segment[] directory;
    private int shift = Segment.HASH_BITS;
    private long[] scratch = NO_SLOTS;
    private long[] recent = NO_SLOTS;
    private long slotBytes;
    private int nextSwept;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping loads that only warm the cache.
    private long prefetched;

    HashIndex() {
        directory = new Segment[] {addSegment(MIN_CAPACITY)};
        directory[0].refill(0, END, NO_SLOTS, 0);
    }

    Segment segment(int hash) {
        return directory[hash >>> shift];
    }

    /** Hashes that differ only in this many low bits share a segment. */
    int cellBits() {
        return shift;
    }

    /** The slot that {@link #prefetch} found for this hash, unless it has changed since; else any slot of another hash. */
    long recentSlot(int hash) {
        return recent[hash & (recent.length - 1)];
    }

    /** Loads the slots of hashes into the cache, replaces the hashes with their blocks, and returns how many had one. */
    int prefetch(long[] hashes, int count) {
        if (recent == NO_SLOTS) {
            recent = new long[RECENT_SLOTS];
            Arrays.fill(recent, Segment.EMPTY);
        }
        for (int i = 0; i < count; i++) {
            int hash = (int) hashes[i];
            hashes[i] = (long) segment(hash).home(hash) << Integer.SIZE | hash;
        }
        prefetched = touch(hashes, count);
        int found = 0;
        for (int i = 0; i < count; i++) {
            int hash = (int) hashes[i];
            Segment segment = segment(hash);
            long slot = segment.slots[segment.seekFrom((int) (hashes[i] >>> Integer.SIZE), hash)];
            recent[hash & (RECENT_SLOTS - 1)] = slot;
            hashes[found] = Segment.block(slot);
            found += Segment.sameHash(slot, Segment.floor(hash)) ? 1 : 0;
        }
        return found;
    }

    /** Takes each hash with its home in the upper half. See {@link Arena#touch}. */
    private long touch(long[] places, int count) {
        long loaded = 0;
        for (int i = 0; i < count; i++) {
            long[] slots = segment((int) places[i]).slots;
            int home = (int) (places[i] >>> Integer.SIZE);
            loaded += slots[home] + slots[home + 3];
        }
        return loaded;
    }

    private void forget(int hash) {
        if (recent != NO_SLOTS) {
            recent[hash & (RECENT_SLOTS - 1)] = Segment.EMPTY;
        }
    }

    long bytes() {
        return slotBytes + (long) Integer.BYTES * directory.length + (long) Long.BYTES * scratch.length;
    }

    /** Makes room for {@link #insert}. Only this step allocates, so running out of memory leaves nothing half done. */
    void reserve(int hash) {
        Segment segment = segment(hash);
        if (segment.count >= segment.capacity - segment.capacity / 8
                && segment.high - segment.low > SEGMENT_CAPACITY / 4) {
            respread(segment, true);
        }
    }

    /** Gives an empty index the segments that {@code count} blocks need, and returns them. */
    List<Segment> layOut(int count) {
        spreadFor(List.copyOf(segments), count, true);
        return segments;
    }

    void insert(int hash, long block) {
        segment(hash).insert(hash, block);
    }

    void remove(int hash, long block) {
        Segment segment = segment(hash);
        forget(hash);
        segment.remove(segment.positionOf(hash, block));
        if (segment.capacity > 4 * MIN_CAPACITY && (segment.count == segment.capacity / 5 || segment.count == 0)) {
            respread(segment, false);
        }
    }

    void replace(int hash, long block, long newBlock) {
        Segment segment = segment(hash);
        forget(hash);
        segment.slots[segment.positionOf(hash, block)] += newBlock - block;
    }

    void setDeadline(int hash, long block, long deadline) {
        Segment segment = segment(hash);
        int at = segment.positionOf(hash, block);
        segment.slots[at] = deadline == Table.NEVER
                ? segment.slots[at] & ~Segment.DEADLINE_BIT
                : segment.slots[at] | Segment.DEADLINE_BIT;
        segment.due = Math.min(segment.due, deadline);
    }

    /** Adds the masked bits of about {@code count} slots in hash order from {@code cursor}, and returns where to go on. */
    int collect(int cursor, int count, long mask, LongList found) {
        long last = Segment.EMPTY;
        int left = count;
        for (int from = cursor; from < END; from = segment(from).high) {
            long[] slots = segment(from).slots;
            for (int at = segment(from).seek(from); at < slots.length; at++) {
                long slot = slots[at];
                if (slot != Segment.EMPTY) {
                    if (left-- <= 0 && !Segment.sameHash(slot, last)) {
                        return Segment.hash(slot);
                    }
                    found.add(slot & mask);
                    last = slot;
                }
            }
        }
        return END;
    }

    /** A block chosen uniformly. The index must not be empty. */
    long random() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        while (true) {
            long[] slots = segments.get(random.nextInt(segments.size())).slots;
            long slot = slots[random.nextInt(slots.length)];
            if (slot != Segment.EMPTY) {
                return Segment.block(slot);
            }
        }
    }

    /** Adds up to {@code count} blocks from a random segment that has any. */
    void sample(boolean withDeadline, int count, LongList blocks) {
        int first = ThreadLocalRandom.current().nextInt(segments.size());
        for (int i = 0; i < segments.size() && blocks.size() == 0; i++) {
            Segment segment = segments.get((first + i) % segments.size());
            if (!withDeadline || segment.due != Table.NEVER) {
                sample(segment.slots, withDeadline, count, blocks);
                segment.due = blocks.size() == 0 ? Table.NEVER : segment.due;
            }
        }
    }

    /** Takes a block from each of evenly spaced stretches. Evicting neighbours would leave places with no good choice. */
    private void sample(long[] slots, boolean withDeadline, int count, LongList blocks) {
        int stretch = (slots.length + count - 1) / count;
        int start = ThreadLocalRandom.current().nextInt(slots.length);
        long loaded = 0;
        for (int from = 0; from < slots.length; from += stretch) {
            loaded += slots[(start + from) % slots.length];
        }
        prefetched = loaded;
        for (int from = 0; from < slots.length; from += stretch) {
            for (int at = from; at < Math.min(from + stretch, slots.length); at++) {
                long slot = slots[start + at < slots.length ? start + at : start + at - slots.length];
                if (withDeadline ? hasDeadline(slot) : slot != Segment.EMPTY) {
                    blocks.add(Segment.block(slot));
                    break;
                }
            }
        }
    }

    long earliestDeadline() {
        long earliest = Table.NEVER;
        for (Segment segment : segments) {
            earliest = Math.min(earliest, segment.due);
        }
        return earliest;
    }

    /** See {@link Table#sweep}. */
    int sweep(long now, LongUnaryOperator deadlineOf, LongList dueBlocks) {
        for (int i = 0; i < segments.size(); i++) {
            nextSwept = nextSwept + 1 >= segments.size() ? 0 : nextSwept + 1;
            Segment segment = segments.get(nextSwept);
            if (segment.due < now) {
                return Math.max(1, sweep(segment, now, deadlineOf, dueBlocks));
            }
        }
        return 0;
    }

    void repeatSweep() {
        for (int i = 0; i < segments.size(); i++) {
            segments.get(i).due = Long.MIN_VALUE;
        }
    }

    private int sweep(Segment segment, long now, LongUnaryOperator deadlineOf, LongList dueBlocks) {
        int examined = 0;
        long earliest = Table.NEVER;
        for (long slot : segment.slots) {
            if (hasDeadline(slot)) {
                examined++;
                long deadline = deadlineOf.applyAsLong(Segment.block(slot));
                if (deadline >= now) {
                    earliest = Math.min(earliest, deadline);
                } else if (dueBlocks.size() < MAX_DUE_PER_SWEEP) {
                    dueBlocks.add(Segment.block(slot));
                } else {
                    nextSwept--; // the segment stays due, and is next again while it is in the cache
                    return examined;
                }
            }
        }
        segment.due = earliest;
        return examined;
    }

    private static boolean hasDeadline(long slot) {
        return slot != Segment.EMPTY && (slot & Segment.DEADLINE_BIT) != 0;
    }

    /** Spreads a segment and its neighbours over as many segments as their densest part needs. */
    private void respread(Segment origin, boolean growing) {
        List<Segment> group = neighbourhood(origin, growing);
        int low = group.get(0).low;
        int range = group.get(group.size() - 1).high - low;
        double density = 0;
        for (Segment segment : group) {
            density = Math.max(density, (segment.count + 1.0) / (segment.high - segment.low));
        }
        spreadFor(group, density * range, growing);
    }

    private void spreadFor(List<Segment> group, double expected, boolean growing) {
        if (group.size() == segments.size() && expected / SINGLE_SEGMENT_LOAD < SEGMENT_CAPACITY) {
            spread(group, 1, Math.max(MIN_CAPACITY, (int) (expected / SINGLE_SEGMENT_LOAD)));
            return;
        }
        int parts = (int) Math.ceil(expected / TARGET_LOAD / SEGMENT_CAPACITY);
        if (growing || parts < group.size()) {
            spread(group, parts, SEGMENT_CAPACITY);
        }
    }

    /** When growing, leaves out neighbours of a much wider range: deleting in scan order can leave those. */
    private List<Segment> neighbourhood(Segment origin, boolean growing) {
        long widest = growing ? 2L * (origin.high - origin.low) : END;
        List<Segment> group = new ArrayList<>(List.of(origin));
        for (int at = origin.low - 1; at >= 0 && joins(group, at, widest); at = segment(at).low - 1) {
            group.add(0, segment(at));
        }
        for (int at = origin.high; at < END && joins(group, at, widest); at = segment(at).high) {
            group.add(segment(at));
        }
        return group;
    }

    private boolean joins(List<Segment> group, int hash, long widest) {
        return group.size() < GROUP_SIZE && segment(hash).high - segment(hash).low <= widest;
    }

    private void spread(List<Segment> group, int parts, int capacity) {
        int low = group.get(0).low;
        int range = group.get(group.size() - 1).high - low;
        long due = Table.NEVER;
        int total = 0;
        for (Segment segment : group) {
            due = Math.min(due, segment.due);
            total += segment.count;
        }
        long[] sorted = scratch.length > total ? scratch : new long[total + total / 8 + 1];
        int filled = 0;
        for (Segment segment : group) {
            filled = segment.copyTo(sorted, filled);
        }
        sorted[filled] = Segment.EMPTY;
        resizeDirectory(range, parts);

        Segment[] targets = new Segment[parts];
        for (int i = 0; i < parts; i++) {
            targets[i] = i < group.size() && group.get(i).capacity == capacity ? group.get(i) : addSegment(capacity);
        }
        for (int i = 0; i < group.size(); i++) {
            if (i >= parts || targets[i] != group.get(i)) {
                removeSegment(group.get(i));
            }
        }
        long cells = (long) range >>> shift;
        int next = 0;
        for (int i = 0; i < parts; i++) {
            int firstCell = (low >>> shift) + (int) (cells * i / parts);
            int endCell = (low >>> shift) + (int) (cells * (i + 1) / parts);
            next = targets[i].refill(firstCell << shift, endCell << shift, sorted, next);
            targets[i].due = due;
            Arrays.fill(directory, firstCell, endCell, targets[i]);
        }
        // The scratch array is kept only by an index so large that it resizes all the time.
        scratch = segments.size() > 16 * GROUP_SIZE ? sorted : NO_SLOTS;
    }

    private void resizeDirectory(int range, int parts) {
        if (range == END && parts == 1) {
            directory = new Segment[] {directory[0]};
            shift = Segment.HASH_BITS;
            return;
        }
        while (range >>> shift < parts * MIN_CELLS_PER_SEGMENT && shift > 0) {
            Segment[] doubled = new Segment[directory.length * 2];
            for (int i = 0; i < doubled.length; i++) {
                doubled[i] = directory[i / 2];
            }
            directory = doubled;
            shift--;
        }
    }

    private Segment addSegment(int capacity) {
        Segment segment = new Segment(capacity);
        Arrays.fill(segment.slots, Segment.EMPTY);
        segment.number = segments.size();
        segments.add(segment);
        slotBytes += bytes(segment);
        return segment;
    }

    private void removeSegment(Segment segment) {
        Segment last = segments.remove(segments.size() - 1);
        if (last != segment) {
            last.number = segment.number;
            segments.set(last.number, last);
        }
        slotBytes -= bytes(segment);
    }

    private static long bytes(Segment segment) {
        return (long) Long.BYTES * segment.capacity + SEGMENT_OVERHEAD_BYTES;
    }
}
