package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.function.LongToIntFunction;

/**
 * Blocks of bytes packed into pages, so that the garbage collector sees a few large arrays and no object per key.
 *
 * <p>A block is named by a 35-bit reference. An even one holds a page number and an offset. An odd one numbers a
 * large block, which has an array of its own. Pages start small and grow with the arena, up to a megabyte.
 *
 * <p>A freed block joins the list of its size class and is reused first. When sizes shift or data shrinks, free space
 * builds up instead. Then the owner compacts: the emptiest pages are condemned, it moves their blocks, and each is
 * dropped when its last block has left. Starting that forgets the free lists, which might lead into condemned pages.
 */
final class Arena {
    static final long NONE = -1;
    static final int REFERENCE_BITS = 35;

    private static final int PAGE_SHIFT = 20;
    private static final int MAX_PAGES = 1 << (REFERENCE_BITS - PAGE_SHIFT);
    /** With the array's header a page fills a whole number of heap regions, or a whole fraction of one. */
    private static final int PAGE_BYTES = (1 << PAGE_SHIFT) - 64;

    private static final int FIRST_PAGE_BYTES = 256;
    private static final int MAX_PACKED_BYTES = 128 * 1024;
    private static final int MAX_FINE_BYTES = 256;
    private static final int IGNORED_WASTE_BYTES = 2048;
    private static final long[] NO_FREE_BLOCKS = {};
    private static final byte[] DROPPED = {};

    private byte[][] pages = new byte[4][];
    private int[] liveBytes = new int[4];
    /** The end of a page that no block has ever had. Compaction would only leave others like it. */
    private int[] unfilledBytes = new int[4];

    private boolean[] condemned = new boolean[4];
    private final IdAllocator pageNumbers = new IdAllocator();
    private long[] freeBlocks = NO_FREE_BLOCKS;
    private int currentPage;
    private int currentOffset;
    private int currentRoom;
    private long pagedBytes;
    private long filledBytes;
    private long livePagedBytes;

    private final LargeBlocks large = new LargeBlocks();

    byte[] array(long block) {
        return isLarge(block) ? large.array(largeNumber(block)) : pages[page(block)];
    }

    static int offset(long block) {
        return isLarge(block) ? 0 : (int) block & ((1 << PAGE_SHIFT) - 1);
    }

    /**
     * Reads the byte at {@code distance} from the start of each paged block. The fewer instructions the loop has, the more of its
     * cache misses the CPU can wait for at once.
     */
    int touch(long[] blocks, int count, int distance) {
        byte[][] all = pages;
        int loaded = 0;
        for (int i = 0; i < count; i++) {
            long block = blocks[i];
            if (!isLarge(block)) {
                byte[] page = all[page(block)];
                int at = ((int) block & ((1 << PAGE_SHIFT) - 1)) + distance;
                if (at < page.length) {
                    loaded += page[at];
                }
            }
        }
        return loaded;
    }

    long usedBytes() {
        return livePagedBytes + large.usedBytes();
    }

    long reservedBytes() {
        return pagedBytes + large.usedBytes() + large.spareBytes();
    }

    /** The bytes that a block of {@code size} really takes. */
    int footprint(long block, int size) {
        return isLarge(block) ? large.footprint(largeNumber(block)) : rounded(size);
    }

    /** Whether a block of {@code size} can become one of {@code newSize} where it is. */
    boolean fits(long block, int size, int newSize) {
        if (newSize <= MAX_PACKED_BYTES) {
            return !isLarge(block) && rounded(size) == rounded(newSize);
        }
        return isLarge(block) && large.fits(largeNumber(block), newSize);
    }

    /**
     * Cuts the end off a block if moving it would take a new page, and returns whether it did. So taking elements out of a
     * packed collection never needs memory. The end is waste until compaction.
     */
    boolean shrinkInPlace(long block, int size, int newSize) {
        if (newSize >= size || isLarge(block) || hasRoomFor(rounded(newSize))) {
            return false;
        }
        int freed = rounded(size) - rounded(newSize);
        liveBytes[page(block)] -= freed;
        livePagedBytes -= freed;
        return true;
    }

    private boolean hasRoomFor(int bytes) {
        return bytes <= currentRoom || (sizeClass(bytes) < freeBlocks.length && freeBlocks[sizeClass(bytes)] != NONE);
    }

    /** A large block that is {@code growing} gets room to spare, so that appending takes linear time. */
    long allocate(int size, boolean growing) {
        if (size > MAX_PACKED_BYTES) {
            return (long) large.allocate(size, growing) << 1 | 1;
        }
        int bytes = rounded(size);
        int sizeClass = sizeClass(bytes);
        long block = sizeClass < freeBlocks.length ? freeBlocks[sizeClass] : NONE;
        if (block == NONE) {
            if (bytes > currentRoom) {
                addPage(bytes);
            }
            block = (long) currentPage << PAGE_SHIFT | currentOffset;
            currentOffset += bytes;
            currentRoom -= bytes;
            unfilledBytes[currentPage] = currentRoom;
            filledBytes += bytes;
        } else {
            freeBlocks[sizeClass] = LittleEndian.getLong(pages[page(block)], offset(block));
        }
        liveBytes[page(block)] += bytes;
        livePagedBytes += bytes;
        return block;
    }

    void free(long block, int size) {
        if (isLarge(block)) {
            large.free(largeNumber(block));
            return;
        }
        int bytes = rounded(size);
        int page = page(block);
        liveBytes[page] -= bytes;
        livePagedBytes -= bytes;
        if (condemned[page]) {
            dropIfEmpty(page);
            return;
        }
        int sizeClass = sizeClass(bytes);
        if (sizeClass >= freeBlocks.length) {
            int known = freeBlocks.length;
            freeBlocks = Arrays.copyOf(freeBlocks, sizeClass + 1);
            Arrays.fill(freeBlocks, known, freeBlocks.length, NONE);
        }
        LittleEndian.putLong(pages[page], offset(block), freeBlocks[sizeClass]);
        freeBlocks[sizeClass] = block;
    }

    /** Visits a page's blocks in an arena that has freed none. The visitor returns each one's size. */
    void walkPage(int page, LongToIntFunction visitor) {
        for (int at = 0; at < liveBytes[page]; ) {
            at += rounded(visitor.applyAsInt((long) page << PAGE_SHIFT | at));
        }
    }

    /** Visits the blocks that are in no page, in an arena that has freed none. */
    void walkLargeBlocks(LongConsumer visitor) {
        for (long number = 0; number < large.limit(); number++) {
            visitor.accept(number << 1 | 1);
        }
    }

    int pageCount() {
        return pageNumbers.limit();
    }

    /** Whether more than one part in {@code parts} of the pages is free space between blocks. */
    boolean wastesMoreThan(int parts) {
        long waste = filledBytes - livePagedBytes;
        return waste > IGNORED_WASTE_BYTES && waste * parts > pagedBytes;
    }

    /** Condemns pages that are emptier than average: so few that moving their blocks needs little extra memory. */
    void beginCompaction() {
        freeBlocks = NO_FREE_BLOCKS;
        double average = (double) livePagedBytes / (double) filledBytes;
        long allowance = Math.max(PAGE_BYTES, pagedBytes / 8);
        for (int page = 0; page < pageNumbers.limit(); page++) {
            int filled = pages[page].length - unfilledBytes[page];
            if (filled > 0 && liveBytes[page] <= Math.min(allowance, (long) (filled * average) + 1)) {
                allowance -= liveBytes[page];
                condemned[page] = true;
                currentRoom = page == currentPage ? 0 : currentRoom;
                dropIfEmpty(page);
            }
        }
    }

    boolean isCondemned(long block) {
        return !isLarge(block) && condemned[page(block)];
    }

    private void dropIfEmpty(int page) {
        if (liveBytes[page] == 0) {
            pagedBytes -= pages[page].length;
            filledBytes -= pages[page].length - unfilledBytes[page];
            unfilledBytes[page] = 0;
            pages[page] = DROPPED;
            condemned[page] = false;
            pageNumbers.release(page);
        }
    }

    private void addPage(int minimumBytes) {
        long wanted = Math.max(Math.max(minimumBytes, FIRST_PAGE_BYTES), livePagedBytes / 4);
        byte[] array = Heap.allocate(wanted > PAGE_BYTES / 2 ? PAGE_BYTES : (int) (wanted - wanted % minimumBytes));
        int page = pageNumbers.take();
        if (page >= MAX_PAGES) {
            pageNumbers.release(page);
            throw Errors.OUT_OF_MEMORY;
        }
        if (page == pages.length) {
            pages = Arrays.copyOf(pages, page * 2);
            liveBytes = Arrays.copyOf(liveBytes, page * 2);
            unfilledBytes = Arrays.copyOf(unfilledBytes, page * 2);
            condemned = Arrays.copyOf(condemned, page * 2);
        }
        pages[page] = array;
        pagedBytes += array.length;
        currentPage = page;
        currentOffset = 0;
        currentRoom = array.length;
    }

    private static int largeNumber(long block) {
        return (int) (block >>> 1);
    }

    private static boolean isLarge(long block) {
        return (block & 1) != 0;
    }

    private static int page(long block) {
        return (int) (block >>> PAGE_SHIFT);
    }

    /** Small sizes go in steps of two bytes, from the eight that a free block's link needs; others 16 to a doubling. */
    private static int rounded(int size) {
        int step = size <= MAX_FINE_BYTES ? 2 : Integer.highestOneBit(size - 1) >>> 4;
        return Math.max(Long.BYTES, (size + step - 1) & -step);
    }

    private static int sizeClass(int bytes) {
        if (bytes <= MAX_FINE_BYTES) {
            return bytes >>> 1;
        }
        int doublings = Integer.numberOfLeadingZeros(MAX_FINE_BYTES) - Integer.numberOfLeadingZeros(bytes);
        return MAX_FINE_BYTES / 2 + doublings * 16 + ((bytes >>> (doublings + 4)) & 15);
    }
}
