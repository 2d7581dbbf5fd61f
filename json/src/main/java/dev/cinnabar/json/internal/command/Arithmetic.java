package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import java.math.BigInteger;

/**
 * RedisJSON's arithmetic. Two longs give a long or an overflow, and anything else gives a double. The exception is an array of
 * nothing but integers, whose elements stay integers up to 2^64 - 1.
 */
enum Arithmetic {
    ADD,
    MULTIPLY,
    POWER;

    JsonValue apply(JsonValue number, JsonValue operand) {
        boolean longs = number.isLong() && operand.isLong();
        if (longs) {
            try {
                return Numbers.of(exact(number.longValue(), operand.longValue()));
            } catch (ArithmeticException e) {
                return unsigned(number, operand, isAmong(number, JsonValue.Kind.INTEGER));
            }
        }
        if (number.kind() == JsonValue.Kind.INTEGER
                && operand.kind() == JsonValue.Kind.INTEGER
                && isAmong(number, JsonValue.Kind.INTEGER)) {
            return unsigned(number, operand, true);
        }
        double a = number.doubleValue();
        double b = operand.doubleValue();
        // StrictMath, so that a replica on another processor gets the same.
        double result = this == ADD ? a + b : this == MULTIPLY ? a * b : StrictMath.pow(a, b);
        if (!Double.isFinite(result)) {
            throw isAmong(number, JsonValue.Kind.NUMBER) ? Errors.OVERFLOW : Errors.NOT_FINITE;
        }
        return Numbers.of(result);
    }

    private long exact(long a, long b) {
        return switch (this) {
            case ADD -> Math.addExact(a, b);
            case MULTIPLY -> Math.multiplyExact(a, b);
            case POWER -> power(BigInteger.valueOf(a), BigInteger.valueOf(b)).longValueExact();
        };
    }

    private JsonValue unsigned(JsonValue number, JsonValue operand, boolean allowed) {
        BigInteger a = Numbers.bigInteger(number);
        BigInteger b = Numbers.bigInteger(operand);
        BigInteger result = this == ADD ? a.add(b) : this == MULTIPLY ? a.multiply(b) : power(a, b);
        if (!allowed || !Numbers.fitsInteger(result)) {
            throw Errors.OVERFLOW;
        }
        return Numbers.of(result);
    }

    private static BigInteger power(BigInteger base, BigInteger exponent) {
        boolean grows = base.abs().bitLength() > 1;
        if (exponent.signum() < 0 || exponent.bitLength() > (grows ? 6 : Integer.SIZE - 1)) {
            throw Errors.OVERFLOW;
        }
        return base.pow(exponent.intValue());
    }

    /** Whether the number is in an array of nothing but this kind. */
    private static boolean isAmong(JsonValue number, JsonValue.Kind kind) {
        JsonValue parent = number.parent();
        if (parent == null || !parent.isArray()) {
            return false;
        }
        JsonValue element = parent.first();
        while (element != null && element.kind() == kind) {
            element = element.next();
        }
        return element == null;
    }
}
