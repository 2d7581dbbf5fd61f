package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.Decimals;
import dev.cinnabar.server.internal.engine.Session;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * AROP. An instance is one request. Redis computes with C's long double and prints 17 digits. Here integers are exact and other
 * numbers are decimal, which gives the same text except for Redis's binary rounding errors.
 */
final class Aggregation implements IndexTree.Visitor {
    private static final int PRINTED_DIGITS = 17;

    private enum Operation {
        SUM,
        MIN,
        MAX,
        AND,
        OR,
        XOR
    }

    private final Operation operation;

    /** The result for the elements that are integers. A sum moves on to {@link #decimal} before it overflows. */
    private long integer;

    private boolean hasInteger;
    private @Nullable BigDecimal decimal;

    /** The result for infinities and negative zeros, which a decimal cannot be. */
    private double special;

    private boolean hasSpecial;

    private Aggregation(Operation operation) {
        this.operation = operation;
    }

    static void run(Session client, Args args, Reply reply) {
        long start = Indexes.at(args, 2);
        long end = Indexes.at(args, 3);
        long low = Indexes.min(start, end);
        long high = Indexes.max(start, end);
        String name = args.keyword(4);
        if (name.equals("match")) {
            countMatches(client, args, low, high, reply);
            return;
        } else if (!List.of("sum", "min", "max", "and", "or", "xor", "used").contains(name)) {
            throw Errors.unsupported("unknown operation");
        } else if (args.count() != 5) {
            throw Errors.wrongArity("arop");
        }
        IndexTree elements = ArrayReadCommands.elements(client, args);
        if (name.equals("used")) {
            reply.integer(elements.count(low, high));
        } else {
            Aggregation aggregation = new Aggregation(Operation.valueOf(name.toUpperCase(Locale.ROOT)));
            elements.visit(low, high, aggregation);
            aggregation.write(reply);
        }
    }

    private static void countMatches(Session client, Args args, long low, long high, Reply reply) {
        if (args.count() != 6) {
            throw Errors.of("MATCH requires a value argument");
        }
        Bytes wanted = args.at(5);
        long number = Element.numberOf(wanted);
        long[] count = {0};
        ArrayReadCommands.elements(client, args).visit(low, high, element -> {
            if (element.number == number
                    && (number != Element.NOT_A_NUMBER || element.text().equals(wanted))) {
                count[0]++;
            }
            return true;
        });
        reply.integer(count[0]);
    }

    private boolean isBitwise() {
        return operation == Operation.AND || operation == Operation.OR || operation == Operation.XOR;
    }

    @Override
    public boolean visit(Element element) {
        if (element.number != Element.NOT_A_NUMBER) {
            add(element.number);
            return true;
        }
        Bytes text = element.text();
        if (text.length() == 0 || "0123456789+-.iI".indexOf(text.at(0)) < 0) {
            return true;
        }
        BigDecimal number;
        try {
            number = Decimals.parse(text, Errors.NOT_A_FLOAT);
        } catch (CommandException ignored) {
            return true;
        }
        if (isBitwise()) {
            if (number != null
                    && number.precision() - number.scale() < Numbers.MAX_LENGTH
                    && number.toBigInteger().bitLength() < Long.SIZE) {
                add(number.longValue());
            }
        } else if (number == null || (number.signum() == 0 && text.at(0) == '-')) {
            double value = Math.copySign(number == null ? Double.POSITIVE_INFINITY : 0, text.at(0) == '-' ? -1 : 1);
            special = hasSpecial ? combine(special, value) : value;
            hasSpecial = true;
        } else {
            add(number);
        }
        return true;
    }

    private void add(long value) {
        long sum = integer + value;
        if (operation == Operation.SUM && ((integer ^ sum) & (value ^ sum)) < 0) {
            add(BigDecimal.valueOf(value));
            return;
        }
        integer = !hasInteger
                ? value
                : switch (operation) {
                    case SUM -> sum;
                    case MIN -> Math.min(integer, value);
                    case MAX -> Math.max(integer, value);
                    case AND -> integer & value;
                    case OR -> integer | value;
                    case XOR -> integer ^ value;
                };
        hasInteger = true;
    }

    private void add(BigDecimal value) {
        decimal = decimal == null
                ? value
                : switch (operation) {
                    case MIN -> decimal.min(value);
                    case MAX -> decimal.max(value);
                    default -> decimal.add(value, MathContext.DECIMAL128);
                };
    }

    private double combine(double a, double b) {
        return operation == Operation.MIN ? Math.min(a, b) : operation == Operation.MAX ? Math.max(a, b) : a + b;
    }

    private void write(Reply reply) {
        if (isBitwise() && hasInteger) {
            reply.integer(integer);
            return;
        } else if (hasInteger) {
            add(BigDecimal.valueOf(integer));
        }
        if (hasSpecial && (decimal == null || Double.compare(combine(special, decimal.signum()), special) == 0)) {
            reply.bulk(Double.isNaN(special) ? "nan" : special == 0 ? "-0" : special > 0 ? "inf" : "-inf");
        } else {
            reply.bulkOrNil(decimal == null ? null : Bytes.of(format(decimal)));
        }
    }

    /** As C's {@code %.17g}. */
    private static String format(BigDecimal number) {
        BigDecimal rounded = number.round(new MathContext(PRINTED_DIGITS, RoundingMode.HALF_EVEN))
                .stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent >= -4 && exponent < PRINTED_DIGITS) {
            return rounded.toPlainString();
        }
        return rounded.scaleByPowerOfTen(-exponent).toPlainString() + String.format(Locale.ROOT, "e%+03d", exponent);
    }
}
