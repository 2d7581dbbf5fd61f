package dev.cinnabar.server.internal.storage.store;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A map from bytes to bytes with no object per entry. Databases, and large hashes, sets and sorted sets, are tables.
 *
 * <p>An entry is a block in the table's {@link Arena}: a tag byte for the owner, two lengths, the key and the value.
 * The lengths take a byte each, or, if either is over 254, a marker byte and four bytes each. Callers name an entry by
 * its reference, which changes when {@link #splice} says so and when {@link #compact} runs.
 *
 * <p>A <em>snapshot</em> hands each entry to a visitor exactly once, as it was when the snapshot began, while writes go on. The
 * top bit of the tag is a version. A snapshot flips the table's version and walks the table in steps; an entry that still
 * has the old version is visited when the walk reaches it, or just before it changes.
 */
public final class Table {
    /** The reference that means "no entry". */
    public static final long NONE = Arena.NONE;
    /** The deadline that means "none". */
    public static final long NEVER = Long.MAX_VALUE;
    /** The cursor of a finished {@link #collect}. */
    public static final int END = HashIndex.END;

    private static final int VERSION_BIT = 0x80;
    private static final int SHORT_HEADER = 3;
    private static final int LONG_HEADER = 10;
    private static final int LONG_MARKER = 0xFF;
    private static final int FIXED_OVERHEAD_BYTES = 600;
    private static final int COMPACTION_STEP = 64;
    private static final int MIN_URGENT_WASTE_BYTES = 2 << 20;
    private static final int CACHE_LINE_BYTES = 64;
    private static final int MAX_PREFETCHED_BYTES = 5 * CACHE_LINE_BYTES;
    private static final int MAX_WHOLE_BYTES = 3 * 1024;
    /** A smaller table stays in the cache by itself. */
    private static final int MIN_PREFETCHED_SIZE = 4096;

    /** Told when compaction moves an entry, while both copies can be read. */
    public interface MoveListener {
        void moved(long from, long to);
    }

    final Arena arena = new Arena();
    final HashIndex index = new HashIndex();
    /** Each table orders its keys differently. Filling one in the order of another would crowd a single segment. */
    final int multiplier = ThreadLocalRandom.current().nextInt() | 1;

    private final @Nullable MoveListener moveListener;
    private int size;
    private int compactionCursor = END;
    private int version;
    private int snapshotCursor;
    private @Nullable LongConsumer snapshotVisitor;
    private @Nullable LongList snapshotBatch;

    /** By entry; null while nothing is lent. */
    private @Nullable Map<Long, ValueLoan> loans;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping loads that only warm the cache.
    private long prefetched;

    public Table() {
        this(null);
    }

    public Table(@Nullable MoveListener moveListener) {
        this.moveListener = moveListener;
    }

    public int size() {
        return size;
    }

    /** The memory that the entries and the index need. */
    public long usedBytes() {
        return arena.usedBytes() + overheadBytes();
    }

    /** The part of {@link #usedBytes} that is not entries. */
    long overheadBytes() {
        return index.bytes() + FIXED_OVERHEAD_BYTES;
    }

    /** The memory held, with the free space between entries. */
    public long reservedBytes() {
        return arena.reservedBytes() + overheadBytes();
    }

    public long find(Bytes key) {
        int hash = hash(key.hash64());
        long recent = index.recentSlot(hash);
        return Segment.sameHash(recent, Segment.floor(hash)) && hasKey(Segment.block(recent), key)
                ? Segment.block(recent)
                : search(hash, key);
    }

    private long search(int hash, Bytes key) {
        Segment segment = index.segment(hash);
        long[] slots = segment.slots;
        long floor = Segment.floor(hash);
        for (int at = segment.seek(hash); Segment.sameHash(slots[at], floor); at++) {
            if (hasKey(Segment.block(slots[at]), key)) {
                return Segment.block(slots[at]);
            }
        }
        return NONE;
    }

    boolean hasKey(long entry, Bytes key) {
        byte[] array = arena.array(entry);
        int start = Arena.offset(entry);
        return keyLength(array, start) == key.length() && key.isAt(array, keyOffset(array, start));
    }

    /**
     * Loads the slots and then the entries of keys into the CPU's cache, given their {@link Bytes#hash64}s, which it
     * replaces with the entries that they probably have, and returns the number of those. Java has no prefetch
     * instruction, but plain loads overlap too if the loops around them are short.
     */
    public int prefetch(long[] hashes, int count) {
        if (!outgrowsCache()) {
            return 0;
        }
        for (int i = 0; i < count; i++) {
            hashes[i] = hash(hashes[i]);
        }
        int found = index.prefetch(hashes, count);
        prefetchEntries(hashes, found);
        return found;
    }

    /** Loads as much of each entry into the CPU's cache as the average one has. */
    public void prefetchEntries(long[] entries, int count) {
        int reach = (int) Math.min(MAX_PREFETCHED_BYTES, arena.usedBytes() / size) - 1;
        long loaded = arena.touch(entries, count, 0);
        for (int from = 0; from < reach; from += CACHE_LINE_BYTES) {
            loaded += arena.touch(entries, count, Math.min(reach, from + CACHE_LINE_BYTES));
        }
        prefetched = loaded;
    }

    /**
     * Loads the rest of the entries that {@link #prefetch} has found, for requests that will copy all of each. A copy alone starts too
     * few loads at once until it is some kilobytes long.
     */
    public void prefetchWhole(long[] entries, int count) {
        if (arena.usedBytes() <= (long) size * MAX_PREFETCHED_BYTES) {
            return;
        }
        long loaded = 0;
        for (int i = 0; i < count; i++) {
            byte[] array = arena.array(entries[i]);
            int start = Arena.offset(entries[i]);
            int bytes = size(entries[i]);
            int end = bytes > MAX_WHOLE_BYTES ? start : start + bytes;
            for (int at = end - 1; at >= start + MAX_PREFETCHED_BYTES; at -= CACHE_LINE_BYTES) {
                loaded += array[at];
            }
        }
        prefetched = loaded;
    }

    public boolean outgrowsCache() {
        return size >= MIN_PREFETCHED_SIZE;
    }

    /** Reads two bytes of an entry, or of whatever follows it. */
    private int touch(long entry, int first, int second) {
        byte[] array = arena.array(entry);
        int start = Arena.offset(entry);
        int last = array.length - 1;
        return array[Math.min(start + first, last)] + array[Math.min(start + second, last)];
    }

    /** Adds a key that is absent. The caller fills in the value. */
    public long insert(Bytes key, int tag, int valueLength) {
        int hash = hash(key.hash64());
        index.reserve(hash);
        long entry = append(key, tag, valueLength);
        index.insert(hash, entry);
        return entry;
    }

    /** As {@link #insert}, but leaves the entry out of the index. See {@link Indexer}. */
    public long append(Bytes key, int tag, int valueLength) {
        long entry = arena.allocate(size(key.length(), valueLength), false);
        byte[] array = arena.array(entry);
        key.copyTo(array, writeHeader(array, Arena.offset(entry), tag | version, key.length(), valueLength));
        size++;
        return entry;
    }

    /** Sets a key's value, which must not be a view of this table. Returns whether the key is new. */
    public boolean put(Bytes key, Bytes value) {
        long found = find(key);
        long entry =
                found == NONE ? insert(key, 0, value.length()) : splice(found, 0, valueLength(found), value.length());
        value.copyTo(array(entry), valueOffset(entry));
        return found == NONE;
    }

    public void remove(long entry) {
        beforeChange(entry);
        index.remove(hashOf(entry), entry);
        arena.free(entry, size(entry));
        size--;
    }

    /**
     * Replaces {@code removed} bytes at {@code at} in the value with room for {@code inserted} bytes, which the caller
     * fills in. Returns the entry's reference from now on.
     */
    public long splice(long entry, int at, int removed, int inserted) {
        beforeChange(entry);
        return removed == inserted ? entry : resize(entry, at, removed, inserted);
    }

    private long resize(long entry, int at, int removed, int inserted) {
        byte[] array = arena.array(entry);
        int start = Arena.offset(entry);
        int keyOffset = keyOffset(array, start);
        int keyLength = keyLength(array, start);
        int length = valueLength(array, start);
        int oldSize = size(keyLength, length);
        int newSize = size(keyLength, (long) length - removed + inserted);
        boolean stays = (newSize - oldSize == inserted - removed && arena.fits(entry, oldSize, newSize))
                || arena.shrinkInPlace(entry, oldSize, newSize);
        boolean appends = at + removed == length && inserted > removed && at > inserted;
        long target = stays ? entry : arena.allocate(newSize, appends);
        byte[] targetArray = arena.array(target);
        int targetKey =
                writeHeader(targetArray, Arena.offset(target), array[start], keyLength, length - removed + inserted);
        int head = keyLength + at;
        if (!stays || targetKey != keyOffset) { // the header of a shrinking entry can get shorter
            System.arraycopy(array, keyOffset, targetArray, targetKey, head);
        }
        System.arraycopy(
                array, keyOffset + head + removed, targetArray, targetKey + head + inserted, length - at - removed);
        if (!stays) {
            index.replace(hashOf(entry), entry, target);
            arena.free(entry, oldSize);
        }
        return target;
    }

    /** Call this before changing an entry's bytes in place. */
    public void beforeChange(long entry) {
        recallLoan(entry);
        LongConsumer visitor = snapshotVisitor;
        if (visitor != null && (array(entry)[Arena.offset(entry)] & VERSION_BIT) != version) {
            array(entry)[Arena.offset(entry)] ^= (byte) VERSION_BIT;
            visitor.accept(entry);
        }
    }

    /** Lends bytes that stay as they are until the entry's next {@link #beforeChange}. */
    ValueLoan lend(long entry, Bytes bytes) {
        if (loans == null) {
            loans = new HashMap<>();
        }
        ValueLoan loan = loans.computeIfAbsent(entry, unlent -> new ValueLoan(this, entry, bytes));
        loan.addBorrower();
        return loan;
    }

    @Nullable
    ValueLoan endLoan(long entry) {
        Map<Long, ValueLoan> open = requireNonNull(loans);
        ValueLoan ended = open.remove(entry);
        loans = open.isEmpty() ? null : open;
        return ended;
    }

    private void recallLoan(long entry) {
        ValueLoan loan = loans == null ? null : endLoan(entry);
        if (loan != null) {
            loan.recall();
        }
    }

    /** The array that holds the entry's key and value. */
    public byte[] array(long entry) {
        return arena.array(entry);
    }

    /** Seven bits that belong to the owner. */
    public int tag(long entry) {
        return array(entry)[Arena.offset(entry)] & (VERSION_BIT - 1);
    }

    public void setTag(long entry, int tag) {
        beforeChange(entry);
        array(entry)[Arena.offset(entry)] = (byte) (tag | version);
    }

    public int valueOffset(long entry) {
        byte[] array = array(entry);
        int start = Arena.offset(entry);
        return keyOffset(array, start) + keyLength(array, start);
    }

    public int valueLength(long entry) {
        return valueLength(array(entry), Arena.offset(entry));
    }

    /** Points {@code view} at the entry's key, and returns it. */
    public Bytes key(long entry, Bytes view) {
        byte[] array = array(entry);
        int start = Arena.offset(entry);
        view.wrap(array, keyOffset(array, start), keyLength(array, start));
        return view;
    }

    /** Compares {@code key} with the entry's key. */
    public int compareKey(Bytes key, long entry) {
        byte[] array = array(entry);
        int start = Arena.offset(entry);
        return key.compareTo(array, keyOffset(array, start), keyLength(array, start));
    }

    /** Points {@code view} at the entry's value, and returns it. */
    public Bytes value(long entry, Bytes view) {
        view.wrap(array(entry), valueOffset(entry), valueLength(entry));
        return view;
    }

    /** The memory that one entry takes, with its share of the index. */
    public long footprint(long entry) {
        return arena.footprint(entry, size(entry)) + Long.BYTES * 4L / 3;
    }

    /**
     * Adds about {@code count} entries to {@code entries}, starting at {@code cursor} (0 at first). Returns the next
     * cursor or {@link #END}. An entry that is there throughout comes exactly once, whatever changes between calls.
     */
    public int collect(int cursor, int count, LongList entries) {
        int first = entries.size();
        int next = index.collect(cursor, count, Segment.BLOCK_MASK, entries);
        touchAll(entries, first);
        return next;
    }

    private void touchAll(LongList entries, int first) {
        int loaded = 0;
        for (int i = first; i < entries.size(); i++) {
            loaded += touch(entries.get(i), 0, CACHE_LINE_BYTES / 2); // in a loop this short, the cache misses overlap
        }
        prefetched = loaded;
    }

    /** An entry chosen uniformly, or {@link #NONE} if there is none. */
    public long random() {
        return size == 0 ? NONE : index.random();
    }

    /** Adds up to {@code count} entries, chosen roughly at random. */
    public void sample(boolean withDeadline, int count, LongList entries) {
        index.sample(withDeadline, count, entries);
        touchAll(entries, 0);
    }

    /** Tells the table of a deadline, or {@link #NEVER}, that the owner keeps in the entry. A later one need not be told. */
    public void setDeadline(long entry, long deadline) {
        index.setDeadline(hashOf(entry), entry, deadline);
    }

    /** No entry's deadline is earlier than this. */
    public long earliestDeadline() {
        return index.earliestDeadline();
    }

    /**
     * Examines the next part of the table that may hold deadlines before {@code now}, and fills the empty {@code
     * dueEntries}. The caller must remove each of those or set its deadline again. Returns the number examined, which
     * is 0 once nothing can be due.
     */
    public int sweep(long now, LongUnaryOperator deadlineOf, LongList dueEntries) {
        return index.sweep(now, deadlineOf, dueEntries);
    }

    /** Makes the whole table due for another {@link #sweep}, after one whose due entries were not all handled. */
    void repeatSweep() {
        index.repeatSweep();
    }

    /**
     * Takes a step of compaction if one is under way, or if over one part in {@code wasteParts} of the space is wasted.
     * Returns whether it did, which it cannot if the heap is full. It moves entries, so no reference or view may be in use.
     */
    public boolean compact(int wasteParts) {
        if (compactionCursor == END && !arena.wastesMoreThan(wasteParts)) {
            return false;
        }
        return tryCompactStep();
    }

    /** Compacts until at most one part in {@code wasteParts} is wasted, or a pass gains nothing. A little waste is left alone. */
    void compactAtOnce(int wasteParts) {
        long waste = arena.reservedBytes() - arena.usedBytes();
        while (waste > MIN_URGENT_WASTE_BYTES && arena.wastesMoreThan(wasteParts)) {
            boolean wholePass = compactionCursor == END;
            do {
                if (!tryCompactStep()) {
                    return;
                }
            } while (compactionCursor != END);
            long left = arena.reservedBytes() - arena.usedBytes();
            if (wholePass && left >= waste) {
                return;
            }
            waste = left;
        }
    }

    /** Compaction follows a command's change, so it must not fail. Each move is whole or not begun, and can wait. */
    private boolean tryCompactStep() {
        try {
            compactStep();
            return true;
        } catch (OutOfMemoryError noRoomToMoveTo) {
            return false;
        }
    }

    private void compactStep() {
        if (compactionCursor == END) {
            arena.beginCompaction();
            compactionCursor = 0;
        }
        LongList entries = new LongList();
        compactionCursor = index.collect(compactionCursor, COMPACTION_STEP, Segment.BLOCK_MASK, entries);
        for (int i = 0; i < entries.size(); i++) {
            long entry = entries.get(i);
            if (arena.isCondemned(entry)) {
                recallLoan(entry);
                int bytes = size(entry);
                long target = arena.allocate(bytes, false);
                System.arraycopy(array(entry), Arena.offset(entry), array(target), Arena.offset(target), bytes);
                index.replace(hashOf(entry), entry, target);
                if (moveListener != null) {
                    moveListener.moved(entry, target);
                }
                arena.free(entry, bytes);
            }
        }
    }

    /** Starts a snapshot. Every snapshot must be advanced to its end before the next, even one whose result is not wanted. */
    public void beginSnapshot(LongConsumer visitor) {
        if (snapshotVisitor != null) {
            throw new IllegalStateException("a snapshot is under way");
        }
        snapshotVisitor = visitor;
        snapshotBatch = new LongList();
        snapshotCursor = 0;
        version ^= VERSION_BIT;
    }

    /** Walks past about {@code count} entries, or ends a snapshot that has passed them all. Returns whether it has ended. */
    public boolean advanceSnapshot(int count) {
        if (snapshotCursor == END) {
            endSnapshot();
            return true;
        }
        LongList entries = requireNonNull(snapshotBatch);
        entries.clear();
        snapshotCursor = collect(snapshotCursor, count, entries);
        for (int i = 0; i < entries.size(); i++) {
            beforeChange(entries.get(i));
        }
        return false;
    }

    /** Ends a snapshot all of whose entries have been visited, for an owner that walks them in an order of its own. */
    public void endSnapshot() {
        snapshotVisitor = null;
        snapshotBatch = null;
    }

    /** Hands an entry to the snapshot's visitor again at its next {@link #beforeChange}, which must come before the snapshot ends. */
    void revisit(long entry) {
        array(entry)[Arena.offset(entry)] ^= (byte) VERSION_BIT;
    }

    private int hash(long keyHash) {
        return scramble(Math.max(1, (int) (keyHash >>> (Long.SIZE - Segment.HASH_BITS))), multiplier);
    }

    /** Maps the numbers from 1 below {@link #END} one to one on the hashes in use, given an odd factor. */
    static int scramble(int number, int factor) {
        return ((number * factor) & (END - 1)) - 1;
    }

    int hashOf(long entry) {
        byte[] array = array(entry);
        int start = Arena.offset(entry);
        return hash(Bytes.hash64(array, keyOffset(array, start), keyLength(array, start)));
    }

    int size(long entry) {
        byte[] array = array(entry);
        int start = Arena.offset(entry);
        return size(keyLength(array, start), valueLength(array, start));
    }

    private static int size(int keyLength, long valueLength) {
        long size = (isShort(keyLength, valueLength) ? SHORT_HEADER : LONG_HEADER) + valueLength + keyLength;
        if (size > Integer.MAX_VALUE - 1024) {
            throw Errors.STRING_TOO_LONG;
        }
        return (int) size;
    }

    private static boolean isShort(int keyLength, long valueLength) {
        return keyLength < LONG_MARKER && valueLength < LONG_MARKER;
    }

    /** Returns the position of the key. */
    private static int writeHeader(byte[] array, int start, int tag, int keyLength, int valueLength) {
        array[start] = (byte) tag;
        if (isShort(keyLength, valueLength)) {
            array[start + 1] = (byte) keyLength;
            array[start + 2] = (byte) valueLength;
            return start + SHORT_HEADER;
        }
        array[start + 1] = (byte) LONG_MARKER;
        LittleEndian.putInt(array, start + 2, keyLength);
        LittleEndian.putInt(array, start + 6, valueLength);
        return start + LONG_HEADER;
    }

    private static boolean isLong(byte[] array, int start) {
        return array[start + 1] == (byte) LONG_MARKER;
    }

    private static int keyOffset(byte[] array, int start) {
        return start + (isLong(array, start) ? LONG_HEADER : SHORT_HEADER);
    }

    private static int keyLength(byte[] array, int start) {
        return isLong(array, start) ? LittleEndian.getInt(array, start + 2) : array[start + 1] & 0xFF;
    }

    private static int valueLength(byte[] array, int start) {
        return isLong(array, start) ? LittleEndian.getInt(array, start + 6) : array[start + 2] & 0xFF;
    }
}
