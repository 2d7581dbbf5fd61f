package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/**
 * Gives back the text that Redis saved as a double. Redis does that only with a text that its own printer gives for the double,
 * with a point and no exponent. That printer is Loitsch's Grisu2, which now and then gives more digits than the shortest form has,
 * so the JDK's digits would change such an element. This computes Grisu2's result with exact numbers.
 */
final class RedisFloats {
    private static final int FRACTION_BITS = 52;

    /** The powers of ten by which Redis scales, and the binary exponents that it wants the product to have. */
    private static final int FIRST_POWER = -348;

    private static final int POWER_STEP = 8;
    private static final int POWER_COUNT = 87;
    private static final int MIN_EXPONENT = -60;
    private static final int MAX_EXPONENT = -32;

    private RedisFloats() {}

    /** The value must be finite. */
    static Bytes spell(double value) {
        double size = Math.abs(value);
        boolean exact = size < Double.MIN_NORMAL || (size == Math.rint(size) && size <= Long.MAX_VALUE / 2.0);
        String digits = (exact ? new BigDecimal(size) : grisu(size))
                .stripTrailingZeros()
                .toPlainString();
        return Bytes.of((Math.copySign(1, value) < 0 ? "-" : "") + digits + (digits.contains(".") ? "" : ".0"));
    }

    private static BigDecimal grisu(double value) {
        // The value and the midpoints to its neighbours, as 64 bits times two to this exponent.
        int exponent = Math.getExponent(value) - (Long.SIZE - 1);
        BigInteger middle = BigInteger.valueOf((long) Math.scalb(value, FRACTION_BITS - Math.getExponent(value)))
                .shiftLeft(Long.SIZE - 1 - FRACTION_BITS);
        BigInteger halfGap = BigInteger.ONE.shiftLeft(Long.SIZE - 2 - FRACTION_BITS);
        BigInteger above = middle.add(halfGap);
        BigInteger below = middle.subtract(middle.bitCount() == 1 ? halfGap.shiftRight(1) : halfGap);

        int power = FIRST_POWER
                + ((int) (-(exponent + POWER_COUNT) * Math.log10(2)) - FIRST_POWER) / POWER_STEP * POWER_STEP;
        while (exponent + exponentOf(power) + Long.SIZE < MIN_EXPONENT) {
            power += POWER_STEP;
        }
        while (exponent + exponentOf(power) + Long.SIZE > MAX_EXPONENT) {
            power -= POWER_STEP;
        }
        BigInteger factor = timesPowerOfTwo(BigDecimal.ONE.scaleByPowerOfTen(power), -exponentOf(power))
                .setScale(0, RoundingMode.HALF_UP)
                .toBigInteger();
        BigDecimal unit =
                timesPowerOfTwo(BigDecimal.ONE.scaleByPowerOfTen(-power), exponent + exponentOf(power) + Long.SIZE);
        return shortest(
                scaled(below, factor, unit).add(unit),
                scaled(middle, factor, unit),
                scaled(above, factor, unit).subtract(unit));
    }

    /** The binary exponent at which a power of ten has 64 bits. */
    private static int exponentOf(int power) {
        return (int) Math.floor(power / Math.log10(2)) - (Long.SIZE - 1);
    }

    private static BigDecimal timesPowerOfTwo(BigDecimal number, int exponent) {
        return number.multiply(
                exponent >= 0 ? BigDecimal.valueOf(2).pow(exponent) : new BigDecimal("0.5").pow(-exponent));
    }

    /** The product, rounded to its upper 64 bits. */
    private static BigDecimal scaled(BigInteger number, BigInteger factor, BigDecimal unit) {
        BigInteger rounded = number.multiply(factor)
                .shiftRight(Long.SIZE - 1)
                .add(BigInteger.ONE)
                .shiftRight(1);
        return new BigDecimal(rounded).multiply(unit);
    }

    /** The number between {@code low} and {@code high} with the fewest digits, and of those the nearest to {@code middle}. */
    private static BigDecimal shortest(BigDecimal low, BigDecimal middle, BigDecimal high) {
        BigDecimal width = high.subtract(low);
        int scale = width.scale() - width.precision();
        BigDecimal only = high.setScale(scale, RoundingMode.FLOOR);
        if (only.compareTo(low) >= 0) {
            return only;
        }
        return middle.setScale(scale + 1, RoundingMode.HALF_UP)
                .min(high.setScale(scale + 1, RoundingMode.FLOOR))
                .max(low.setScale(scale + 1, RoundingMode.CEILING));
    }
}
