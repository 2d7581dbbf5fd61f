package dev.cinnabar.json.internal.command;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import java.math.BigInteger;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One command's arithmetic, by RedisJSON's rules. Two longs give a long or an overflow, and anything else gives a double. The
 * exception is an array of nothing but integers, whose elements stay integers up to 2^64 - 1.
 */
final class Arithmetic implements Edit.Change {
    enum Operation {
        ADD,
        MULTIPLY,
        POWER
    }

    private Operation operation;
    private JsonValue operand;

    /** Whether each array that has been looked at holds only integers, so that it is not read again for each element. */
    private @Nullable Map<JsonValue, Boolean> integerArrays;

    Arithmetic(Operation operation, JsonValue operand) {
        this.operation = operation;
        this.operand = operand;
    }

    @Override
    public @Nullable JsonValue apply(JsonValue target, Edit edit) {
        return target.isNumber() ? edit.replace(target, calculate(target)) : null;
    }

    private JsonValue calculate(JsonValue number) {
        if (number.isLong() && operand.isLong()) {
            try {
                return Numbers.of(ofLongs(number.longValue(), operand.longValue()));
            } catch (ArithmeticException e) {
                if (!isAmongIntegers(number)) {
                    throw Errors.OVERFLOW;
                }
            }
        }
        if (number.kind() == JsonValue.Kind.INTEGER
                && operand.kind() == JsonValue.Kind.INTEGER
                && isAmongIntegers(number)) {
            return ofIntegers(Numbers.bigInteger(number), Numbers.bigInteger(operand));
        }
        double result = ofDoubles(number.doubleValue(), operand.doubleValue());
        if (!Double.isFinite(result)) {
            throw holdsOnly(number.parent(), JsonValue.Kind.NUMBER) ? Errors.OVERFLOW : Errors.NOT_FINITE;
        }
        return Numbers.of(result);
    }

    private long ofLongs(long a, long b) {
        return switch (operation) {
            case ADD -> Math.addExact(a, b);
            case MULTIPLY -> Math.multiplyExact(a, b);
            case POWER -> power(BigInteger.valueOf(a), BigInteger.valueOf(b)).longValueExact();
        };
    }

    private JsonValue ofIntegers(BigInteger a, BigInteger b) {
        BigInteger result = switch (operation) {
            case ADD -> a.add(b);
            case MULTIPLY -> a.multiply(b);
            case POWER -> power(a, b);
        };
        if (!Numbers.fitsInteger(result)) {
            throw Errors.OVERFLOW;
        }
        return Numbers.of(result);
    }

    private double ofDoubles(double a, double b) {
        return switch (operation) {
            case ADD -> a + b;
            case MULTIPLY -> a * b;
            case POWER -> StrictMath.pow(a, b); // so that a replica on another processor gets the same
        };
    }

    private static BigInteger power(BigInteger base, BigInteger exponent) {
        // Any base but 0, 1 and -1 overflows by the 64th power.
        boolean grows = base.abs().bitLength() > 1;
        if (exponent.signum() < 0 || exponent.bitLength() > (grows ? 6 : Integer.SIZE - 1)) {
            throw Errors.OVERFLOW;
        }
        return base.pow(exponent.intValue());
    }

    private boolean isAmongIntegers(JsonValue number) {
        if (integerArrays == null) {
            integerArrays = new TreeMap<>(JsonValue::compareByPlace);
        }
        JsonValue parent = number.parent();
        return parent != null
                && integerArrays.computeIfAbsent(parent, array -> holdsOnly(array, JsonValue.Kind.INTEGER));
    }

    private static boolean holdsOnly(@Nullable JsonValue array, JsonValue.Kind kind) {
        if (array == null || !array.isArray()) {
            return false;
        }
        JsonValue element = array.first();
        while (element != null && element.kind() == kind) {
            element = element.next();
        }
        return element == null;
    }
}
