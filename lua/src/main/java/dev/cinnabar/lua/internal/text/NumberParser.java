package dev.cinnabar.lua.internal.text;

import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Reads a number as C's {@code strtod} does. */
public final class NumberParser {
    private static final int EXACT_DIGITS = 15;
    private final byte[] text;
    /** Where the last number ended; where it was to start if there was none. */
    public int end;

    public NumberParser(byte[] text) {
        this.text = text;
    }

    /** The number that a whole string spells, or null. As in C, a zero byte ends the string. */
    public static @Nullable Double parse(byte[] text) {
        if (text.length > 0 && text.length <= 18) {
            long value = 0;
            int at = 0;
            while (at < text.length && Ascii.isDigit(text[at])) {
                value = value * 10 + (text[at++] - '0');
            }
            if (at == text.length) {
                return (double) value;
            }
        }
        NumberParser parser = new NumberParser(text);
        int start = Ascii.skipSpaces(text, 0);
        double value = parser.read(start);
        return parser.end > start && Ascii.at(text, Ascii.skipSpaces(text, parser.end)) == 0 ? value : null;
    }

    /** Reads the longest number at {@code start}, and sets {@link #end}. */
    public double read(int start) {
        end = start;
        boolean negative = at(start) == '-';
        int first = negative || at(start) == '+' ? start + 1 : start;
        double value;
        if (at(first) == '0' && (at(first + 1) | 32) == 'x' && startsDigits(first + 2, 16)) {
            value = hexadecimal(first);
        } else if (startsDigits(first, 10)) {
            value = decimal(first);
        } else if (Ascii.startsWithIgnoringCase(text, first, "inf")) {
            end = first + (Ascii.startsWithIgnoringCase(text, first, "infinity") ? 8 : 3);
            value = Double.POSITIVE_INFINITY;
        } else if (Ascii.startsWithIgnoringCase(text, first, "nan")) {
            end = first + 3;
            value = Double.NaN;
        } else {
            return 0;
        }
        return negative ? -value : value;
    }

    private int at(int index) {
        return Ascii.at(text, index);
    }

    private boolean startsDigits(int index, int base) {
        return Ascii.digitValue(at(at(index) == '.' ? index + 1 : index)) < base;
    }

    private double decimal(int first) {
        long mantissa = 0;
        int point = -1;
        int index = first;
        for (; ; index++) {
            int c = at(index);
            if (Ascii.isDigit(c)) {
                mantissa = mantissa * 10 + (c - '0');
            } else if (c == '.' && point < 0) {
                point = index;
            } else {
                break;
            }
        }
        end = index;
        long scale = (long) exponent('e') - (point < 0 ? 0 : index - point - 1);
        if (index - first - (point < 0 ? 0 : 1) <= EXACT_DIGITS && Math.abs(scale) <= NumberPrinter.MAX_EXACT_POWER) {
            // Both operands are exact, so the one rounding gives the nearest double.
            double power = NumberPrinter.powerOfTen((int) Math.abs(scale));
            return scale == 0 ? (double) mantissa : scale < 0 ? mantissa / power : mantissa * power;
        }
        return Double.parseDouble(new String(text, first, end - first, StandardCharsets.ISO_8859_1));
    }

    private double hexadecimal(int first) {
        end = first + 2;
        skipHexDigits();
        if (at(end) == '.') {
            end++;
            skipHexDigits();
        }
        String digits = new String(text, first, end - first, StandardCharsets.ISO_8859_1);
        return Double.parseDouble(digits + "p" + exponent('p'));
    }

    private void skipHexDigits() {
        while (Ascii.digitValue(at(end)) < 16) {
            end++;
        }
    }

    private int exponent(char marker) {
        if ((at(end) | 32) != marker) {
            return 0;
        }
        boolean negative = at(end + 1) == '-';
        int index = negative || at(end + 1) == '+' ? end + 2 : end + 1;
        int value = 0;
        while (Ascii.isDigit(at(index))) {
            value = Math.min(value * 10 + at(index) - '0', 100_000_000);
            end = ++index;
        }
        return negative ? -value : value;
    }
}
