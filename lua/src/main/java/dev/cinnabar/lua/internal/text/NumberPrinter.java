package dev.cinnabar.lua.internal.text;

import dev.cinnabar.lua.LuaString;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Prints numbers as C's {@code printf} does: from the exact binary value, with ties to even. */
public final class NumberPrinter {
    static final int MAX_EXACT_POWER = 22;
    public static final int LUA_PRECISION = 14;
    private static final double[] POWERS = new double[MAX_EXACT_POWER + 1];
    private static final byte[] DIGIT_PAIRS = new byte[200];

    static {
        POWERS[0] = 1;
        for (int i = 1; i < POWERS.length; i++) {
            POWERS[i] = POWERS[i - 1] * 10;
        }
        for (int i = 0; i < 100; i++) {
            DIGIT_PAIRS[2 * i] = (byte) ('0' + i / 10);
            DIGIT_PAIRS[2 * i + 1] = (byte) ('0' + i % 10);
        }
    }

    private NumberPrinter() {}

    static double powerOfTen(int exponent) {
        return POWERS[exponent];
    }

    public static byte[] print(double value) {
        return general(value, LUA_PRECISION);
    }

    /** {@code %.<precision>g}. */
    public static byte[] general(double value, int precision) {
        long whole = (long) value;
        double size = Math.abs(value);
        if ((double) whole == value && size < POWERS[Math.min(precision, 18)] && (whole != 0 || !isNegative(value))) {
            return integer(whole);
        }
        if (size >= 1e-4 && precision <= 15 && size < POWERS[precision]) {
            int decimals = precision - 1 - (int) Math.floor(Math.log10(size));
            long digits = decimals < 0 ? -1 : scaled(size, decimals);
            // At either bound the logarithm or the rounding may have changed the number of digits.
            if (precision > 0 && digits > (long) POWERS[precision - 1] && digits < (long) POWERS[precision]) {
                for (; decimals > 0 && digits % 10 == 0; decimals--) {
                    digits /= 10;
                }
                return withPoint(value < 0, digits, decimals);
            }
        }
        String text = Double.isFinite(value) ? exactGeneral(size, precision, false) : nonFinite(value);
        return LuaString.of(isNegative(value) ? "-" + text : text).bytes();
    }

    public static boolean isNegative(double value) {
        return Double.doubleToRawLongBits(value) < 0;
    }

    public static String nonFinite(double value) {
        return Double.isNaN(value) ? "nan" : "inf";
    }

    public static byte[] integer(long value) {
        if (value == Long.MIN_VALUE) {
            return LuaString.of(Long.toString(value)).bytes();
        }
        long rest = Math.abs(value);
        int at = digitCount(rest) + (value < 0 ? 1 : 0);
        byte[] text = new byte[at];
        text[0] = '-';
        for (; rest >= 10; rest /= 100) {
            int pair = 2 * (int) (rest % 100);
            text[--at] = DIGIT_PAIRS[pair + 1];
            text[--at] = DIGIT_PAIRS[pair];
        }
        if (rest > 0 || value == 0) {
            text[at - 1] = (byte) ('0' + rest);
        }
        return text;
    }

    private static int digitCount(long value) {
        // 1233 / 4096 is just above log10(2).
        int guess = ((64 - Long.numberOfLeadingZeros(value | 1)) * 1233) >> 12;
        return (value | 1) >= (long) POWERS[guess] ? guess + 1 : guess;
    }

    /** {@code size * 10^decimals}, rounded; -1 if double arithmetic cannot be sure of it. */
    private static long scaled(double size, int decimals) {
        double product = decimals <= MAX_EXACT_POWER ? size * POWERS[decimals] : Double.NaN;
        double rounded = Math.rint(product);
        return product < 0x1p51 && Math.abs(product - rounded) != 0.5 ? (long) rounded : -1;
    }

    private static byte[] withPoint(boolean negative, long digits, int decimals) {
        int sign = negative ? 1 : 0;
        byte[] text = new byte[sign + Math.max(digitCount(digits), decimals + 1) + (decimals > 0 ? 1 : 0)];
        text[0] = '-';
        for (int at = text.length - 1; at >= sign; at--) {
            if (decimals > 0 && at == text.length - 1 - decimals) {
                text[at] = '.';
            } else {
                text[at] = (byte) ('0' + digits % 10);
                digits /= 10;
            }
        }
        return text;
    }

    /** {@code %.<decimals>f} of a finite number that is not negative. */
    public static String fixed(double size, int decimals) {
        long digits = scaled(size, decimals);
        return digits >= 0
                ? LuaString.wrap(withPoint(false, digits, decimals)).toString()
                : new BigDecimal(size)
                        .setScale(decimals, RoundingMode.HALF_EVEN)
                        .toPlainString();
    }

    /** {@code %.<decimals>e} of a finite number that is not negative. */
    public static String scientific(double size, int decimals) {
        return scientific(round(size, decimals + 1), decimals + 1);
    }

    /** {@code %.<precision>g} of a finite number that is not negative. */
    public static String exactGeneral(double size, int precision, boolean keepZeros) {
        int digits = Math.max(precision, 1);
        BigDecimal rounded = round(size, digits).stripTrailingZeros();
        int exponent = exponent(rounded);
        if (exponent < -4 || exponent >= digits) {
            return scientific(rounded, keepZeros ? digits : rounded.precision());
        }
        return (keepZeros ? rounded.setScale(digits - 1 - exponent, RoundingMode.UNNECESSARY) : rounded)
                .toPlainString();
    }

    private static BigDecimal round(double size, int digits) {
        return new BigDecimal(size).round(new MathContext(digits, RoundingMode.HALF_EVEN));
    }

    private static int exponent(BigDecimal value) {
        return value.precision() - value.scale() - 1;
    }

    private static String scientific(BigDecimal rounded, int digits) {
        int exponent = exponent(rounded);
        return rounded.scaleByPowerOfTen(-exponent)
                        .setScale(digits - 1, RoundingMode.UNNECESSARY)
                        .toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }
}
