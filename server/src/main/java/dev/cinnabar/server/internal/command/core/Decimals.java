package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/**
 * The arithmetic of INCRBYFLOAT. Valkey adds C long doubles, whose precision depends on the processor, and prints 17
 * decimals. Adding in decimal gives the same short results, and no binary noise in long ones.
 */
public final class Decimals {
    private static final int DECIMALS = 17;
    private static final int MAX_TEXT_BYTES = 5 * 1024;
    /** The range of a long double. */
    private static final int MAX_EXPONENT = 4932;

    /** The largest long double, rounded down. */
    static final BigDecimal MAX = new BigDecimal("1.18973149535723176502e4932");

    private static final CommandException NOT_FINITE = Errors.of("increment would produce NaN or Infinity");

    private Decimals() {}

    /** {@code malformed} is the error for a {@code value} that is no number; null counts as zero. */
    static Bytes add(@Nullable Bytes value, CommandException malformed, Bytes increment) {
        BigDecimal left = value == null ? BigDecimal.ZERO : parse(value, malformed);
        BigDecimal right = parse(increment, Errors.NOT_A_FLOAT);
        BigDecimal sum = left == null || right == null ? null : left.add(right);
        if (sum == null || exponent(sum) > MAX_EXPONENT) {
            throw NOT_FINITE;
        }
        return text(sum);
    }

    /** A number as it is stored: without an exponent or trailing zeros. */
    static Bytes text(BigDecimal number) {
        String text = (number.scale() > DECIMALS ? number.setScale(DECIMALS, RoundingMode.HALF_EVEN) : number)
                .toPlainString();
        int end = text.length();
        if (text.indexOf('.') >= 0) {
            while (text.charAt(end - 1) == '0') {
                end--;
            }
            end -= text.charAt(end - 1) == '.' ? 1 : 0;
        }
        return Bytes.of(text.substring(0, end));
    }

    /** Gives null for an infinity. */
    public static @Nullable BigDecimal parse(Bytes text, CommandException malformed) {
        if (text.length() >= MAX_TEXT_BYTES || !Doubles.hasOnlyDecimalCharacters(text)) {
            if (Double.isInfinite(Doubles.parse(text))) {
                return null;
            }
            double hexadecimal = Doubles.parseHexadecimal(text);
            if (Double.isNaN(hexadecimal)) {
                throw malformed;
            }
            return new BigDecimal(hexadecimal);
        }
        BigDecimal number;
        try {
            number = new BigDecimal(text.toString());
        } catch (NumberFormatException e) {
            throw malformed;
        }
        if (number.signum() != 0 && Math.abs(exponent(number)) > MAX_EXPONENT) {
            throw malformed;
        }
        return number.signum() == 0 ? BigDecimal.ZERO : number;
    }

    private static long exponent(BigDecimal number) {
        return (long) number.precision() - number.scale() - 1;
    }
}
