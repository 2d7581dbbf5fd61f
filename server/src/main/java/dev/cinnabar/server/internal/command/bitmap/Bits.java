package dev.cinnabar.server.internal.command.bitmap;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;

/** Counts, finds, reads and writes bits in a byte string. Bit 0 is the highest bit of the first byte. */
final class Bits {
    /** Small enough that the count of ones in a step fits an int. */
    private static final int WORDS_PER_STEP = 1 << 20;

    /**
     * Java 17 compiles {@link #countWords} to SIMD instructions, but only for ints, and not once it has been inlined into a command.
     * The JIT does not inline through a handle that it reads from an array.
     */
    private static final MethodHandle[] WORD_COUNTER = {findCountWords()};

    private Bits() {}

    /** The number of ones from bit {@code from} up to but not including bit {@code to}, which is greater. */
    static long count(Bytes string, long from, long to) {
        int first = (int) (from >> 3);
        int last = (int) ((to - 1) >> 3);
        return countBytes(string.array(), string.offset() + first, last - first + 1)
                - Integer.bitCount(string.at(first) & 0xFF & ~(0xFF >> (from & 7)))
                - Integer.bitCount(string.at(last) & (0x7F >> ((to - 1) & 7)));
    }

    private static long countBytes(byte[] array, int offset, int length) {
        int words = (length >> 2) & -4;
        long ones = 0;
        for (int done = 0; done < words; done += WORDS_PER_STEP) {
            ones += countApart(array, offset + (done << 2), Math.min(WORDS_PER_STEP, words - done));
        }
        for (int i = words << 2; i < length; i++) {
            ones += Integer.bitCount(array[offset + i] & 0xFF);
        }
        return ones;
    }

    private static int countApart(byte[] array, int offset, int words) {
        try {
            return (int) WORD_COUNTER[0].invokeExact(array, offset, words);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("countWords throws nothing checked", e);
        }
    }

    private static MethodHandle findCountWords() {
        try {
            MethodType type = MethodType.methodType(int.class, byte[].class, int.class, int.class);
            return MethodHandles.lookup().findStatic(Bits.class, "countWords", type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** Takes a multiple of four words. Adding up the quarters side by side saves three of four sums across a vector. */
    @SuppressWarnings("UnusedMethod") // It is called through WORD_COUNTER.
    private static int countWords(byte[] array, int offset, int words) {
        int ones = 0;
        int second = offset + words;
        int third = second + words;
        int fourth = third + words;
        for (int i = 0; i < words / 4; i++) {
            ones += Integer.bitCount(LittleEndian.getInt(array, offset + (i << 2)))
                    + Integer.bitCount(LittleEndian.getInt(array, second + (i << 2)))
                    + Integer.bitCount(LittleEndian.getInt(array, third + (i << 2)))
                    + Integer.bitCount(LittleEndian.getInt(array, fourth + (i << 2)));
        }
        return ones;
    }

    /** The first position in the range, which is not empty, that holds the bit; or -1. */
    static long find(Bytes string, long from, long to, boolean one) {
        int unwanted = one ? 0 : 0xFF;
        int at = (int) (from >> 3);
        int end = (int) ((to + 7) >> 3);
        int matches = (string.at(at) ^ unwanted) & (0xFF >> (from & 7));
        if (matches == 0) {
            at = skip(string, at + 1, end, (byte) unwanted);
            matches = at == end ? 0 : (string.at(at) ^ unwanted) & 0xFF;
        }
        long position = at * 8L + Integer.numberOfLeadingZeros(matches << 24);
        return position < to ? position : -1;
    }

    private static int skip(Bytes string, int from, int end, byte unwanted) {
        if (from == end || string.at(from) != unwanted) {
            return from;
        }
        // A run of equal bytes ends where the string differs from itself moved by one, which the JDK finds with SIMD.
        int start = string.offset() + from;
        int stop = string.offset() + end;
        int differs = Arrays.mismatch(string.array(), start, stop - 1, string.array(), start + 1, stop);
        return differs < 0 ? end : from + differs + 1;
    }

    /** The {@code width} bits from {@code position}, as the low bits of the result. Bits past the end are zero. */
    static long get(byte[] array, int offset, int length, long position, int width) {
        long value = 0;
        for (long at = position, end = position + width; at < end; ) {
            int unread = 8 - (int) (at & 7);
            int taken = (int) Math.min(unread, end - at);
            int source = at >> 3 < length ? array[offset + (int) (at >> 3)] : 0;
            value = (value << taken) | ((source >> (unread - taken)) & ((1 << taken) - 1));
            at += taken;
        }
        return value;
    }

    static void set(byte[] array, int offset, long position, int width, long value) {
        for (long at = position, end = position + width; at < end; ) {
            int unwritten = 8 - (int) (at & 7);
            int taken = (int) Math.min(unwritten, end - at);
            int index = offset + (int) (at >> 3);
            int mask = ((1 << taken) - 1) << (unwritten - taken);
            at += taken;
            int part = (int) (value >> (end - at)) << (unwritten - taken);
            array[index] = (byte) ((array[index] & ~mask) | (part & mask));
        }
    }
}
