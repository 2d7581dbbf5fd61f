package dev.cinnabar.search.internal.expression;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts and compares the values of rows: null, Double, String, a Binary for what is not UTF-8, and List. */
public final class Values {
    /** What dialect 3 loads from a JSON path: expressions see the first match, and the client gets all as a JSON array. */
    public record Matches(@Nullable Object first, String json) {}

    private Values() {}

    /** Returns a value as a number, or NaN if it is none. */
    public static double number(@Nullable Object value) {
        return value instanceof Double number
                ? number
                : value instanceof String text ? Numbers.parse(text) : Double.NaN;
    }

    /** Returns a value as a number for arithmetic, in which a missing one gives NaN and a word is an error. */
    static double operand(@Nullable Object value) {
        double number = number(value);
        if (Double.isNaN(number) && value != null && !(value instanceof Double)) {
            throw Errors.of("Could not convert value to a number: " + Errors.quote(text(value)));
        }
        return number;
    }

    public static String text(@Nullable Object value) {
        if (value instanceof Double number) {
            return Numbers.format(number);
        }
        if (value instanceof Strings.Binary binary) {
            return Strings.text(Strings.bytes(binary.name()));
        }
        return value instanceof byte[] bytes ? Strings.text(bytes) : value == null ? "" : value.toString();
    }

    public static boolean isTrue(@Nullable Object value) {
        if (value instanceof Double number) {
            return number != 0 && !number.isNaN();
        }
        return value instanceof List<?> list ? !list.isEmpty() : value != null && !value.equals("");
    }

    static Double of(boolean truth) {
        return truth ? 1.0 : 0.0;
    }

    /** Compares for an operator, which reads a text as a number if the other side is one. */
    static int compareOperands(Object a, Object b) {
        if (a instanceof Double || b instanceof Double) {
            double x = number(a);
            double y = number(b);
            if (!Double.isNaN(x) && !Double.isNaN(y)) {
                return Double.compare(x + 0.0, y + 0.0);
            }
        }
        return text(a).compareTo(text(b));
    }

    /** Orders values for sorting: numbers, then all else as text. Those that are missing come last in both directions. */
    public static int order(@Nullable Object a, @Nullable Object b, boolean descending) {
        if (a == null || b == null) {
            return Boolean.compare(a == null, b == null);
        }
        int order;
        if (a instanceof Double x) {
            order = b instanceof Double y ? Double.compare(x, y) : -1;
        } else {
            order = b instanceof Double ? 1 : Integer.signum(text(a).compareTo(text(b)));
        }
        return descending ? -order : order;
    }

    /** Returns a value as a client gets it, with numbers as text. */
    public static @Nullable Object forReply(@Nullable Object value) {
        if (value instanceof Matches matches) {
            return matches.json();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Values::forReply).toList();
        }
        return value instanceof Double number ? Numbers.format(number) : value;
    }

    /** Estimates the memory that a value takes. */
    public static long bytes(@Nullable Object value) {
        if (value instanceof Matches matches) {
            return bytes(matches.first()) + bytes(matches.json());
        }
        if (value instanceof String text) {
            return 40L + text.length();
        }
        if (value instanceof List<?> list) {
            return 40 + list.stream().mapToLong(Values::bytes).sum();
        }
        return value instanceof byte[] bytes
                ? 16L + bytes.length
                : value instanceof Strings.Binary binary ? bytes(binary.name()) : 24;
    }
}
