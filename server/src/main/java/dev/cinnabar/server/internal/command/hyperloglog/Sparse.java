package dev.cinnabar.server.internal.command.hyperloglog;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import org.jspecify.annotations.Nullable;

/**
 * The sparse form: runs of equal registers. {@code 00xxxxxx} is 1 to 64 zeros, {@code 01xxxxxx xxxxxxxx} is 1 to 16384
 * zeros, and {@code 1vvvvvxx} is 1 to 4 registers of rank 1 to 32. Clients can store any bytes, so nothing is trusted.
 */
final class Sparse {
    static final int MAX_RANK = 32;
    static final CommandException CORRUPT = new CommandException("INVALIDOBJ Corrupted HLL object detected");
    private static final int MAX_RANKED_RUN = 4;
    private static final int MAX_SHORT_RUN = 64;
    private static final long LOW_BITS = 0x0101_0101_0101_0101L;
    private static final long EVEN_BYTES = 0x00FF_00FF_00FF_00FFL;

    /** Takes the runs in order. */
    interface Visitor {
        void run(int firstIndex, int length, int rank, int codeBytes);
    }

    private Sparse() {}

    static int rank(byte code) {
        return code < 0 ? ((code >> 2) & 31) + 1 : 0;
    }

    static int codeBytes(byte code) {
        return code >= 0x40 ? 2 : 1;
    }

    static int runLength(byte[] array, int at, int end) {
        if (at >= end || at + codeBytes(array[at]) > end) {
            throw CORRUPT;
        }
        int code = array[at];
        if (code >= 0x40) {
            return (((code & 0x3F) << 8) | (array[at + 1] & 0xFF)) + 1;
        }
        return (code & (code < 0 ? 3 : 0x3F)) + 1;
    }

    /** The lowest bit of each byte of a word that starts a two-byte code, given the same for the word before. */
    static long longRuns(long word, long earlierLongRuns) {
        long candidates = (word >>> 6) & (~word >>> 7) & LOW_BITS & ~(earlierLongRuns >>> 56);
        long starts = candidates & ~(candidates << 8);
        // In a run of bytes that look like the start of a two-byte code, every other one is really a second byte. Runs
        // of more than two are rare.
        while ((candidates & ~starts & (starts << 16)) != 0) {
            starts |= candidates & (starts << 16);
        }
        return starts;
    }

    /** The number of registers that the bytes of a word account for, found without a branch. */
    static int registersIn(long word, long longRuns, long earlierLongRuns) {
        long seconds = (longRuns << 8) | (earlierLongRuns >>> 56);
        long ranked = (word >>> 7) & LOW_BITS & ~seconds;
        long shortRuns = LOW_BITS & ~(longRuns | seconds | ranked);
        long lowParts = word & (ranked * 3 | shortRuns * 0x3F | seconds * 0xFF);
        long codes = ((LOW_BITS & ~longRuns) * LOW_BITS) >>> 56;
        long highParts = ((word & longRuns * 0x3F) * LOW_BITS) >>> 56;
        long pairs = (lowParts & EVEN_BYTES) + ((lowParts >>> 8) & EVEN_BYTES);
        return (int) (((pairs * 0x0001_0001_0001_0001L) >>> 48) + codes + (highParts << 8));
    }

    /** Whether a word ends in the first byte of a code. */
    static boolean straddles(long longRuns) {
        return longRuns >>> 56 != 0;
    }

    static int lastWholeCodeBytes(long longRuns) {
        return 1 + (int) ((longRuns >>> (straddles(longRuns) ? 40 : 48)) & 1);
    }

    /** Visits every run, and throws unless they cover the registers exactly. */
    static void read(Bytes runs, Visitor visitor) {
        byte[] array = runs.array();
        int end = runs.offset() + runs.length();
        int index = 0;
        for (int at = runs.offset(); at < end; at += codeBytes(array[at])) {
            int length = runLength(array, at, end);
            if (index + length > Registers.COUNT) {
                throw CORRUPT;
            }
            visitor.run(index, length, rank(array[at]), codeBytes(array[at]));
            index += length;
        }
        if (index != Registers.COUNT) {
            throw CORRUPT;
        }
    }

    /** Writes the codes of a run, which may be empty, and returns the position after them. */
    static int write(byte[] target, int start, int rank, int length) {
        int at = start;
        if (rank > 0) {
            for (int left = length; left > 0; left -= MAX_RANKED_RUN) {
                target[at++] = (byte) (0x80 | ((rank - 1) << 2) | (Math.min(left, MAX_RANKED_RUN) - 1));
            }
        } else if (length > MAX_SHORT_RUN) {
            target[at++] = (byte) (0x40 | ((length - 1) >> 8));
            target[at++] = (byte) (length - 1);
        } else if (length > 0) {
            target[at++] = (byte) (length - 1);
        }
        return at;
    }

    /** Whether two neighbouring codes can be one. */
    static boolean joinable(byte first, byte second) {
        return first < 0 && rank(first) == rank(second) && (first & 3) + (second & 3) + 2 <= MAX_RANKED_RUN;
    }

    static byte join(byte first, byte second) {
        return (byte) (first + (second & 3) + 1);
    }

    /** The sparse form of {@code registers}, or null if a rank is too high for it. */
    static @Nullable Bytes encode(Registers registers) {
        byte[] runs = new byte[Registers.COUNT];
        int length = 0;
        for (int index = 0; index < Registers.COUNT; ) {
            int rank = registers.get(index);
            if (rank > MAX_RANK) {
                return null;
            }
            int end = registers.endOfRun(index);
            length = write(runs, length, rank, end - index);
            index = end;
        }
        return new Bytes(runs, 0, length);
    }
}
