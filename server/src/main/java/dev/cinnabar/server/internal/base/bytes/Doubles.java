package dev.cinnabar.server.internal.base.bytes;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Locale;

/** Floating-point numbers as Valkey reads and prints them. */
public final class Doubles {
    /** Room for the longest result of {@link #write}. */
    public static final int MAX_LENGTH = 40;

    private static final int EXACT_DIGITS = 15;
    private static final double LARGEST_PLAIN_INTEGER = 0x1p62;

    private static final int FRACTION_BITS = 52;
    private static final long FRACTION_MASK = (1L << FRACTION_BITS) - 1;

    /** Between these, {@link #writeByScaling} needs no shift outside 1 to 62 and no negative power. */
    private static final double MIN_SCALED = 1e-7;

    private static final double MAX_SCALED = 1e13;
    private static final long[] POWERS_OF_FIVE = new long[27];

    static {
        POWERS_OF_FIVE[0] = 1;
        for (int i = 1; i < POWERS_OF_FIVE.length; i++) {
            POWERS_OF_FIVE[i] = POWERS_OF_FIVE[i - 1] * 5;
        }
    }

    private static final int MAX_HEXADECIMAL_LENGTH = 128;

    private Doubles() {}

    /** Parses a decimal number or an infinity. Gives NaN for anything else, and for a number out of range. */
    public static double parse(Bytes text) {
        double value = parseClamped(text);
        boolean overflowed = Double.isInfinite(value) && hasOnlyDecimalCharacters(text);
        return overflowed || (value == 0 && !isZero(text) && hasOnlyDecimalCharacters(text)) ? Double.NaN : value;
    }

    /** As {@link #parse}, but a number out of range gives an infinity or zero. */
    public static double parseClamped(Bytes text) {
        int length = text.length();
        int start = length > 0 && (text.at(0) == '-' || text.at(0) == '+') ? 1 : 0;
        long integer = 0;
        int at = start;
        for (; at < length && text.at(at) >= '0' && text.at(at) <= '9'; at++) {
            integer = integer * 10 + text.at(at) - '0';
        }
        if (at == length && at > start && length <= EXACT_DIGITS) {
            return text.at(0) == '-' ? -(double) integer : (double) integer;
        }
        return parseInFull(text, start);
    }

    private static double parseInFull(Bytes text, int start) {
        Bytes unsigned = text.slice(start, text.length());
        if (unsigned.is("inf") || unsigned.is("infinity")) {
            return text.at(0) == '-' ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        if (!hasOnlyDecimalCharacters(text)) {
            return Double.NaN;
        }
        try {
            return JavaDoubleParser.parseDouble(text.array(), text.offset(), text.length());
        } catch (NumberFormatException e) {
            return Double.NaN;
        }
    }

    /** C reads these too, and so Redis does. Gives NaN for anything else. */
    public static double parseHexadecimal(Bytes text) {
        String digits = text.length() < MAX_HEXADECIMAL_LENGTH ? text.toString().toLowerCase(Locale.ROOT) : "";
        if (!digits.matches("[-+]?0x([0-9a-f]+\\.?|\\.[0-9a-f])[0-9a-f]*(p[-+]?[0-9]{1,4})?")) {
            return Double.NaN;
        }
        double value = Double.parseDouble(digits.contains("p") ? digits : digits + "p0");
        return Double.isInfinite(value) ? Double.NaN : value;
    }

    /** Java's parsers also take spaces, hexadecimal, other scripts' digits and suffixes such as {@code 1d}. */
    public static boolean hasOnlyDecimalCharacters(Bytes text) {
        for (int i = 0; i < text.length(); i++) {
            int c = text.at(i);
            if ((c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E') {
                return false;
            }
        }
        return true;
    }

    /** A long that sorts as the number does, with both zeros equal. */
    public static long sortKey(double value) {
        long bits = Double.doubleToRawLongBits(value + 0.0);
        return bits ^ (bits >> 63 & Long.MAX_VALUE);
    }

    public static double ofSortKey(long key) {
        return Double.longBitsToDouble(key ^ (key >> 63 & Long.MAX_VALUE));
    }

    private static boolean isZero(Bytes text) {
        for (int i = 0; i < text.length() && Bytes.lowerCase(text.at(i)) != 'e'; i++) {
            if (text.at(i) > '0' && text.at(i) <= '9') {
                return false;
            }
        }
        return true;
    }

    public static Bytes toBytes(double value) {
        byte[] text = new byte[MAX_LENGTH];
        return new Bytes(text, 0, write(value, text, 0));
    }

    /** Writes digits that read back as {@code value}, and returns the position after them. */
    public static int write(double value, byte[] target, int at) {
        long integer = (long) value;
        if (integer != 0 && (double) integer == value && Math.abs(value) <= LARGEST_PLAIN_INTEGER) {
            return Numbers.write(integer, target, at);
        }
        if (Double.isNaN(value)) {
            return Bytes.of("nan").copyTo(target, at);
        }
        if (Double.doubleToRawLongBits(value) < 0) {
            target[at] = '-';
            return write(-value, target, at + 1);
        }
        if (value == 0) {
            return Numbers.write(0, target, at);
        }
        return Double.isInfinite(value) ? Bytes.of("inf").copyTo(target, at) : writePositive(value, target, at);
    }

    private static int writePositive(double value, byte[] target, int at) {
        // Division rounds as parsing does, so this proves that up to 15 digits read back exactly.
        int decimals = EXACT_DIGITS - Numbers.length((long) value);
        if (decimals > 0) {
            double scale = (double) Numbers.powerOfTen(decimals);
            long digits = Math.round(value * scale);
            if ((double) digits / scale == value) {
                return layOut(digits, -decimals, target, at);
            }
        }
        if (value >= MIN_SCALED && value < MAX_SCALED && (Double.doubleToRawLongBits(value) & FRACTION_MASK) != 0) {
            return writeByScaling(value, target, at);
        }
        BigDecimal decimal = BigDecimal.valueOf(value);
        if (decimal.precision() > EXACT_DIGITS) {
            decimal = shorten(value);
        }
        return layOut(decimal.unscaledValue().longValue(), -decimal.scale(), target, at);
    }

    /**
     * Tries 15 digits, then more, in exact 128-bit arithmetic. The value is an integer over a power of two, and times
     * 10^n that is the integer times 5^n over a smaller power. Rounded digits read back if they are off by less than half
     * of the step between doubles, which in these units is 5^n. (At a power of two the step below is smaller.)
     */
    private static int writeByScaling(double value, byte[] target, int at) {
        long integer = (Double.doubleToRawLongBits(value) & FRACTION_MASK) | (FRACTION_MASK + 1);
        int exponent = Math.getExponent(value);
        // 1233 / 4096 is log10(2). The estimate may be one too low, which is allowed for.
        for (int decimals = EXACT_DIGITS - 2 - ((exponent * 1233) >> 12); ; decimals++) {
            long step = POWERS_OF_FIVE[decimals];
            int shift = FRACTION_BITS - exponent - decimals;
            long low = integer * step;
            long digits = Math.multiplyHigh(integer, step) << -shift | low >>> shift;
            long rest = low & ((1L << shift) - 1);
            boolean roundsUp = rest + (digits & 1) > 1L << (shift - 1);
            if (2 * (roundsUp ? (1L << shift) - rest : rest) < step) {
                return layOut(roundsUp ? digits + 1 : digits, -decimals, target, at);
            }
        }
    }

    /** {@code value} with a fixed number of decimals, for reports. */
    public static String fixed(double value, int decimals) {
        return BigDecimal.valueOf(Math.round(value * (double) Numbers.powerOfTen(decimals)), decimals)
                .toPlainString();
    }

    /** Before Java 19, {@code Double.toString} sometimes gives more digits than are needed. */
    private static BigDecimal shorten(double value) {
        BigDecimal exact = new BigDecimal(value);
        for (int precision = EXACT_DIGITS; ; precision++) {
            BigDecimal rounded = exact.round(new MathContext(precision, RoundingMode.HALF_EVEN));
            if (rounded.doubleValue() == value) {
                return rounded;
            }
        }
    }

    /** Writes {@code significand} times ten to the {@code power}, plainly unless that takes many zeros. */
    private static int layOut(long significand, int power, byte[] target, int at) {
        for (; significand % 10_000 == 0; significand /= 10_000) {
            power += 4;
        }
        for (; significand % 10 == 0; significand /= 10) {
            power++;
        }
        int digits = Numbers.length(significand);
        int exponent = power + digits - 1;
        if (power >= 0 && power <= 7) {
            int end = Numbers.write(significand, target, at);
            Arrays.fill(target, end, end + power, (byte) '0');
            return end + power;
        }
        if (power < 0 && (power > -7 || Math.abs(exponent) < 4)) {
            if (exponent >= 0) {
                return withPoint(significand, exponent + 1, target, at);
            }
            Arrays.fill(target, at, at + 1 - exponent, (byte) '0');
            target[at + 1] = '.';
            return Numbers.write(significand, target, at + 1 - exponent);
        }
        int end = digits == 1 ? Numbers.write(significand, target, at) : withPoint(significand, 1, target, at);
        target[end] = 'e';
        target[end + 1] = (byte) (exponent < 0 ? '-' : '+');
        return Numbers.write(Math.abs(exponent), target, end + 2);
    }

    private static int withPoint(long significand, int wholeDigits, byte[] target, int at) {
        int end = Numbers.write(significand, target, at + 1);
        System.arraycopy(target, at + 1, target, at, wholeDigits);
        target[at + wholeDigits] = '.';
        return end;
    }
}
