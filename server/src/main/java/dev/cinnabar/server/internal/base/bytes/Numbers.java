package dev.cinnabar.server.internal.base.bytes;

/** 64-bit integers as Redis spells them: no plus sign, no leading zero, no spaces. */
public final class Numbers {
    /** The length of the longest integer. */
    public static final int MAX_LENGTH = 20;

    private static final String SMALLEST = "-9223372036854775808";
    private static final long[] POWERS_OF_TEN = new long[19];

    private static final char[] DIGIT_PAIRS = new char[100];

    static {
        for (int i = 0; i < DIGIT_PAIRS.length; i++) {
            DIGIT_PAIRS[i] = (char) (('0' + i % 10) << 8 | ('0' + i / 10));
        }
        POWERS_OF_TEN[0] = 1;
        for (int i = 1; i < POWERS_OF_TEN.length; i++) {
            POWERS_OF_TEN[i] = POWERS_OF_TEN[i - 1] * 10;
        }
    }

    private Numbers() {}

    public static boolean isLong(Bytes text) {
        return parseOrSmallest(text.array(), text.offset(), text.length()) != Long.MIN_VALUE || text.is(SMALLEST);
    }

    /** Parses {@code text}, or throws {@code failure}. */
    public static long parse(Bytes text, RuntimeException failure) {
        return parse(text.array(), text.offset(), text.length(), failure);
    }

    public static long parse(byte[] array, int offset, int length, RuntimeException failure) {
        long value = parseOrSmallest(array, offset, length);
        if (value == Long.MIN_VALUE && !new Bytes(array, offset, length).is(SMALLEST)) {
            throw failure;
        }
        return value;
    }

    /** Parses an integer, and gives {@link Long#MIN_VALUE} for anything else. */
    public static long parseOrSmallest(byte[] array, int offset, int length) {
        int end = offset + length;
        boolean negative = length > 1 && array[offset] == '-';
        int at = negative ? offset + 1 : offset;
        if (length == 0 || end - at >= MAX_LENGTH || (array[at] == '0' && length > 1)) {
            return Long.MIN_VALUE;
        }
        long value = 0;
        for (; at < end; at++) {
            int digit = array[at] - '0';
            if (digit < 0 || digit > 9) {
                return Long.MIN_VALUE;
            }
            value = value * 10 + digit;
        }
        // Nineteen digits fit 64 unsigned bits, so an overflow shows in the sign.
        return value < 0 ? Long.MIN_VALUE : negative ? -value : value;
    }

    /** The number of characters that {@link #write} produces. */
    public static int length(long value) {
        if (value < 0) {
            return value == Long.MIN_VALUE ? MAX_LENGTH : 1 + length(-value);
        }
        int estimate = ((Long.SIZE - Long.numberOfLeadingZeros(value | 1)) * 1233) >>> 12; // 1233 / 4096 is log10(2)
        return (value | 1) >= POWERS_OF_TEN[estimate] ? estimate + 1 : estimate;
    }

    /** Writes {@code value} in decimal, and returns the position after it. */
    public static int write(long value, byte[] target, int at) {
        if (value >= 0 && value < 10) {
            target[at] = (byte) ('0' + value);
            return at + 1;
        }
        if (value < 0) {
            target[at] = '-';
            // Long.MIN_VALUE cannot be negated.
            return value == Long.MIN_VALUE ? Bytes.of(SMALLEST).copyTo(target, at) : write(-value, target, at + 1);
        }
        int end = at + length(value);
        int position = end;
        long rest = value;
        while (rest >= 10) {
            long higher = rest / 100;
            position -= 2;
            LittleEndian.putShort(target, position, DIGIT_PAIRS[(int) (rest - higher * 100)]);
            rest = higher;
        }
        if (position > at) {
            target[at] = (byte) ('0' + rest);
        }
        return end;
    }

    /** The eight digits of a number below 10^8, with leading zeros, as a little-endian word of values from 0 to 9. */
    public static long eightDigits(int value) {
        // Each step splits every lane in two, dividing by a multiplication and a shift.
        long fours = value / 10_000 | (long) (value % 10_000) << 32;
        long hundreds = ((fours * 10_486) >>> 20) & 0x0000_007F_0000_007FL;
        long twos = hundreds | (fours - hundreds * 100) << 16;
        long tens = ((twos * 103) >>> 10) & 0x000F_000F_000F_000FL;
        return tens | (twos - tens * 10) << 8;
    }

    static long powerOfTen(int exponent) {
        return POWERS_OF_TEN[exponent];
    }
}
