package dev.cinnabar.search.internal.base;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Reads and writes numbers as Redis's search does. */
public final class Numbers {
    private static final MathContext DIGITS = new MathContext(12);
    private static final int LONGEST = 400;

    private Numbers() {}

    /** Returns the number that a text holds, which may be infinite, or NaN if it holds none. */
    public static double parse(String text) {
        if (text.isEmpty() || text.length() > LONGEST) {
            return Double.NaN;
        }
        char last = text.charAt(text.length() - 1);
        // Java would also take "1f" and "1d".
        if ((last < '0' || last > '9') && last != '.') {
            return switch (text.toLowerCase(Locale.ROOT)) {
                case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
                case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
                default -> Double.NaN;
            };
        }
        try {
            return Double.parseDouble(text) + 0.0; // The sum turns -0 into 0.
        } catch (NumberFormatException e) {
            return Double.NaN;
        }
    }

    public static double number(String option, String text, double min, double max) {
        double value = parse(text);
        if (!(value >= min && value <= max)) {
            throw Errors.badArgument(
                    option,
                    "Expected a number from " + format(min) + " to " + format(max) + ", not " + Errors.quote(text));
        }
        return value;
    }

    public static long integer(String option, String text, long min, long max) {
        double value = parse(text);
        if (value != Math.rint(value) || value < (double) min || value > (double) max) {
            String range = max == Long.MAX_VALUE ? "of at least " + min : "from " + min + " to " + max;
            throw Errors.badArgument(option, "Expected an integer " + range + ", not " + Errors.quote(text));
        }
        return (long) value;
    }

    /** Writes an integer in full, and any other number with twelve digits, as C's {@code %.12g} does. */
    public static String format(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        if (value == Math.rint(value) && Math.abs(value) < 0x1p63) {
            return Long.toString((long) value);
        }
        BigDecimal rounded = new BigDecimal(value, DIGITS).stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent >= -4 && exponent < DIGITS.getPrecision()) {
            return rounded.toPlainString();
        }
        return rounded.movePointLeft(exponent).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }
}
