package dev.cinnabar.server.internal.storage.store;

import java.util.Arrays;

/**
 * The slots for one range of hashes, kept sorted. A slot is a long: 28 bits of hash, a bit for "has a deadline" and a
 * 35-bit block reference. It stands at or after its home, a position that rises with the hash, with no gap between. So
 * a search stops at the first larger slot, a scan goes in hash order, and moving slots never touches an entry.
 */
final class Segment {
    static final int HASH_BITS = 28;
    /** Larger than every slot, because the largest hash is not used. The last position always holds it. */
    static final long EMPTY = Long.MAX_VALUE;

    static final long DEADLINE_BIT = 1L << Arena.REFERENCE_BITS;
    static final long BLOCK_MASK = DEADLINE_BIT - 1;
    private static final int HASH_SHIFT = Long.SIZE - HASH_BITS;

    long[] slots;
    final int capacity;
    int low;
    int high;
    int count;
    /** No deadline in this segment is earlier. */
    long due = Long.MAX_VALUE;
    /** The position in the index's list of segments. */
    int number;

    private long scale;

    Segment(int capacity) {
        this.capacity = capacity;
        this.slots = new long[capacity + overflow()];
    }

    /** The smallest slot with this hash. The sign is flipped so that signed order is hash order. */
    static long floor(int hash) {
        return (long) hash << HASH_SHIFT ^ Long.MIN_VALUE;
    }

    static int hash(long slot) {
        return (int) ((slot ^ Long.MIN_VALUE) >>> HASH_SHIFT);
    }

    static boolean sameHash(long slot, long other) {
        return (slot ^ other) >>> HASH_SHIFT == 0;
    }

    static long block(long slot) {
        return slot & BLOCK_MASK;
    }

    int home(int hash) {
        return (int) (((hash - low) * scale) >>> 32);
    }

    /** The first position, from the home of {@code hash} on, that is empty or has at least that hash. */
    int seek(int hash) {
        return seekFrom(home(hash), hash);
    }

    int seekFrom(int home, int hash) {
        long[] all = slots;
        long floor = floor(hash);
        int at = home;
        // Most searches end within a few slots. Counting those without branches saves a misprediction.
        long half = floor >> 1;
        at += (int) ((((all[at] >> 1) - half) >>> 63)
                + (((all[at + 1] >> 1) - half) >>> 63)
                + (((all[at + 2] >> 1) - half) >>> 63)
                + (((all[at + 3] >> 1) - half) >>> 63));
        while (all[at] < floor) {
            at++;
        }
        return at;
    }

    /** Reads the slots at which {@link #seek} starts. */
    long touch(int hash) {
        int at = home(hash);
        return slots[at] + slots[Math.min(at + 7, slots.length - 1)];
    }

    int positionOf(int hash, long block) {
        int at = home(hash);
        while (block(slots[at]) != block) {
            at++;
        }
        return at;
    }

    void insert(int hash, long block) {
        long[] all = slots;
        int at = seek(hash);
        long carried = floor(hash) | block;
        while (carried != EMPTY) {
            long displaced = all[at];
            all[at++] = carried;
            carried = displaced;
        }
        count++;
        keepLastEmpty(at);
    }

    void remove(int position) {
        long[] all = slots;
        int at = position;
        for (long next = all[at + 1]; next != EMPTY && home(hash(next)) <= at; next = all[at + 1]) {
            all[at++] = next;
        }
        all[at] = EMPTY;
        count--;
    }

    /** Takes a new range, and from {@code sorted} the slots that fall in it. Returns the first slot not taken. */
    int refill(int newLow, int newHigh, long[] sorted, int from) {
        low = newLow;
        high = newHigh;
        scale = ((long) capacity << 32) / (high - low);
        Arrays.fill(slots, EMPTY);
        int next = from;
        for (int at = 0; sorted[next] != EMPTY && hash(sorted[next]) < high; next++) {
            at = Math.max(at, home(hash(sorted[next])));
            slots[at++] = sorted[next];
            keepLastEmpty(at);
        }
        count = next - from;
        return next;
    }

    /** Copies the slots in order, and returns the position after them. The target needs one place to spare. */
    int copyTo(long[] target, int from) {
        int at = from;
        for (long slot : slots) {
            target[at] = slot;
            at += slot == EMPTY ? 0 : 1;
        }
        return at;
    }

    private void keepLastEmpty(int filledTo) {
        if (filledTo == slots.length) {
            slots = Arrays.copyOf(slots, filledTo + overflow());
            Arrays.fill(slots, filledTo, slots.length, EMPTY);
        }
    }

    private int overflow() {
        return 4 + capacity / 128;
    }
}
