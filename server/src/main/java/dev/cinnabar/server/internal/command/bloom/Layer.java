package dev.cinnabar.server.internal.command.bloom;

import dev.cinnabar.server.internal.base.bytes.Heap;
import java.util.Arrays;

/**
 * One fixed-size Bloom filter. Its bits lie in pages that a copy shares until either side writes to one, so a snapshot
 * or COPY of a large filter costs almost nothing. The way from a hash to its bits is part of the stored format.
 */
final class Layer {
    static final int PAGE_BYTES = 1 << 14;
    private static final int PAGE_SHIFT = Integer.numberOfTrailingZeros(PAGE_BYTES * Byte.SIZE);
    private static final int OVERHEAD_BYTES = 104;
    private static final long STEP = 0x9E3779B97F4A7C15L;
    private static final double LN_2 = StrictMath.log(2);

    /** The size of a layer. It is worked out with strict arithmetic, so that a replica arrives at the same. */
    record Plan(long capacity, double errorRate) {
        long bitmapBytes() {
            return (long) Math.ceil((double) capacity * -StrictMath.log(errorRate) / (LN_2 * LN_2) / Byte.SIZE);
        }

        int probes() {
            return (int) Math.max(1, Math.round(-StrictMath.log(errorRate) / LN_2));
        }

        /** A double, because the plan that a client asks for can exceed a long. */
        double bytes() {
            return (double) bitmapBytes() + OVERHEAD_BYTES;
        }
    }

    final Plan plan;
    final byte[][] pages;
    long items;
    private final boolean[] shared;
    private final long bits;
    private final long allSteps;

    Layer(Plan plan, byte[][] pages, long items) {
        this.plan = plan;
        this.pages = pages;
        this.items = items;
        shared = new boolean[pages.length];
        bits = plan.bitmapBytes() * Byte.SIZE;
        allSteps = plan.probes() * STEP;
    }

    static Layer empty(Plan plan) {
        long bytes = plan.bitmapBytes();
        Heap.require(bytes);
        byte[][] pages = new byte[(int) ((bytes + PAGE_BYTES - 1) / PAGE_BYTES)][];
        Arrays.setAll(pages, i -> new byte[(int) Math.min(PAGE_BYTES, bytes - (long) i * PAGE_BYTES)]);
        return new Layer(plan, pages, 0);
    }

    Layer copy() {
        Layer copy = new Layer(plan, pages.clone(), items);
        Arrays.fill(shared, true);
        Arrays.fill(copy.shared, true);
        return copy;
    }

    boolean isFull() {
        return items >= plan.capacity;
    }

    boolean contains(long hash) {
        for (long probe = hash, end = hash + allSteps; probe != end; probe += STEP) {
            long bit = position(probe);
            if ((pages[(int) (bit >>> PAGE_SHIFT)][byteInPage(bit)] & (1 << (bit & 7))) == 0) {
                return false;
            }
        }
        return true;
    }

    void add(long hash) {
        for (long probe = hash, end = hash + allSteps; probe != end; probe += STEP) {
            long bit = position(probe);
            int page = (int) (bit >>> PAGE_SHIFT);
            if (shared[page]) {
                pages[page] = pages[page].clone();
                shared[page] = false;
            }
            pages[page][byteInPage(bit)] |= (byte) (1 << (bit & 7));
        }
        items++;
    }

    private static int byteInPage(long bit) {
        return (int) (bit >>> 3) & (PAGE_BYTES - 1);
    }

    /** Each probe is a SplitMix64 output of its own: plain double hashing misses the error rate in small filters. */
    private long position(long probe) {
        long mixed = (probe ^ (probe >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return Math.multiplyHigh((mixed ^ (mixed >>> 31)) >>> 1, bits << 1);
    }
}
