package dev.cinnabar.server.internal.command.hyperloglog;

import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.Arrays;

/** A counter's registers outside any key, for unions. Eight are compared at once, in one word. */
final class Registers {
    static final int INDEX_BITS = 14;
    static final int COUNT = 1 << INDEX_BITS;
    static final int DENSE_BYTES = COUNT * 6 / 8;

    /** The highest rank that a hash can give. */
    private static final int TOP_RANK = Long.SIZE - INDEX_BITS + 1;

    private static final int RANKS = 64;
    private static final long EIGHT_REGISTERS = (1L << 48) - 1;
    private static final long HIGH_BITS = 0x820820820820L;

    /** The dense form, and a margin that lets a whole word be read at its end. */
    private final byte[] dense = new byte[DENSE_BYTES + Long.BYTES];

    private boolean empty = true;

    static int index(long hash) {
        return (int) hash & (COUNT - 1);
    }

    static int rank(long hash) {
        return Math.min(Long.numberOfTrailingZeros(hash >>> INDEX_BITS) + 1, TOP_RANK);
    }

    Registers clear() {
        Arrays.fill(dense, (byte) 0);
        empty = true;
        return this;
    }

    int get(int index) {
        return LittleEndian.getUnsignedShort(dense, (index * 6) >> 3) >> (index * 6 & 7) & 63;
    }

    void raise(int index, int rank) {
        int at = (index * 6) >> 3;
        int rise = Math.max(0, rank - get(index));
        LittleEndian.putShort(dense, at, LittleEndian.getUnsignedShort(dense, at) + (rise << (index * 6 & 7)));
        empty = false;
    }

    /** The index after the run of equal registers that starts at {@code from}. */
    int endOfRun(int from) {
        int rank = get(from);
        int end = from + 1;
        while (end < COUNT && get(end) == rank) {
            end += rank == 0 && eight(end >> 3) == 0 ? 8 - (end & 7) : 1;
        }
        return end;
    }

    private long eight(int group) {
        return LittleEndian.getLong(dense, group * 6) & EIGHT_REGISTERS;
    }

    /** Raises each register to that of the dense form at {@code offset}, which has its header before it. */
    void raiseToDense(byte[] array, int offset) {
        if (empty) {
            System.arraycopy(array, offset, dense, 0, DENSE_BYTES);
            empty = false;
            return;
        }
        byte[] union = dense;
        long next = LittleEndian.getLong(union, 0);
        for (int at = 0; at < DENSE_BYTES; at += 6) {
            long ours = next;
            next = LittleEndian.getLong(union, at + 6); // before the store below, which overlaps it
            long theirs = LittleEndian.getLong(array, offset - 2 + at) >>> 16;
            // The subtraction compares the low five bits of each register. Where the sixth differs, it decides.
            long lowNotLess = (ours | HIGH_BITS) - (theirs & ~HIGH_BITS);
            long differing = ours ^ theirs;
            long notLess = (lowNotLess ^ ((lowNotLess ^ ours) & differing)) & HIGH_BITS;
            LittleEndian.putLong(union, at, theirs ^ (differing & ((notLess << 1) - (notLess >>> 5))));
        }
    }

    void writeDense(byte[] array, int offset) {
        System.arraycopy(dense, 0, array, offset, DENSE_BYTES);
    }

    long estimate() {
        // Neighbouring registers are often equal. With four histograms, their increments need not wait for each other.
        int[] tallies = new int[4 * RANKS];
        int emptyWords = 0;
        for (int group = 0; group < COUNT / 8; group++) {
            long word = eight(group);
            if (word == 0) {
                emptyWords++;
                continue;
            }
            for (int half = 0; half < 48; half += 24) {
                int four = (int) (word >>> half);
                tallies[four & 63]++;
                tallies[RANKS + ((four >>> 6) & 63)]++;
                tallies[2 * RANKS + ((four >>> 12) & 63)]++;
                tallies[3 * RANKS + ((four >>> 18) & 63)]++;
            }
        }
        tallies[0] += emptyWords * 8;
        for (int i = RANKS; i < tallies.length; i++) {
            tallies[i % RANKS] += tallies[i];
        }
        return estimate(tallies);
    }

    /** Otmar Ertl's improved estimator (arXiv:1702.01284), from the number of registers at each rank. */
    private static long estimate(int[] registersAt) {
        double sum = COUNT * saturationTerm(1 - (double) registersAt[TOP_RANK] / COUNT);
        for (int rank = TOP_RANK - 1; rank > 0; rank--) {
            sum = (sum + registersAt[rank]) / 2;
        }
        sum += COUNT * emptinessTerm((double) registersAt[0] / COUNT);
        return Math.round(0.5 / Math.log(2) * COUNT * COUNT / sum);
    }

    /** The paper's sigma: x plus the sum over k from 1 of x^(2^k) * 2^(k-1). */
    private static double emptinessTerm(double x) {
        if (x == 1) {
            return Double.POSITIVE_INFINITY;
        }
        double sum = x;
        double weight = 1;
        for (double power = x * x; power > 0; power *= power) {
            sum += power * weight;
            weight *= 2;
        }
        return sum;
    }

    /** The paper's tau: a third of 1 - x minus the sum over k from 1 of (1 - x^(2^-k))^2 * 2^-k. */
    private static double saturationTerm(double x) {
        if (x == 0 || x == 1) {
            return 0;
        }
        double sum = 1 - x;
        double root = x;
        for (int k = 1; k < Long.SIZE; k++) {
            root = Math.sqrt(root);
            sum -= Math.scalb((1 - root) * (1 - root), -k);
        }
        return sum / 3;
    }
}
