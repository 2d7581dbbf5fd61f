package dev.cinnabar.lua;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Conversions between Lua values. A value is null (nil), a {@link Boolean}, a {@link Double}, a {@link LuaString}, a {@link
 * LuaTable}, a {@link LuaFunction}, a {@link LuaUserdata} or an opaque coroutine. No other object may be given to a script.
 */
public final class LuaValues {
    static final @Nullable Object[] NONE = {};
    private static final int SMALL_COUNT = 1024;
    private static final Double[] SMALL_INTEGERS = new Double[SMALL_COUNT];

    static {
        for (int i = 0; i < SMALL_INTEGERS.length; i++) {
            SMALL_INTEGERS[i] = (double) (i - 1);
        }
    }

    private LuaValues() {}

    /** The result of a function that returns nothing. */
    public static @Nullable Object[] noValues() {
        return NONE;
    }

    /** An integer as a Lua number; small ones are shared. */
    public static Double integer(long value) {
        return value >= -1 && value < SMALL_INTEGERS.length - 1
                ? SMALL_INTEGERS[(int) value + 1]
                : Double.valueOf((double) value);
    }

    /** Any number as a Lua number. */
    static Double number(double value) {
        int index = (int) value + 1;
        // The bits tell 0 from -0.
        return index >= 0
                        && index < SMALL_COUNT
                        && Double.doubleToRawLongBits(index - 1) == Double.doubleToRawLongBits(value)
                ? SMALL_INTEGERS[index]
                : Double.valueOf(value);
    }

    /** False for nil and false, else true. */
    public static boolean isTrue(@Nullable Object value) {
        return value instanceof Boolean flag ? flag : value != null;
    }

    /** A number, or a string that spells one, as a number; else null. */
    public static @Nullable Double toNumber(@Nullable Object value) {
        if (value instanceof Double number) {
            return number;
        }
        return value instanceof LuaString string ? NumberParser.parse(string.bytes) : null;
    }

    /** A string, or a number as Lua prints it ({@code %.14g}); else null. */
    public static @Nullable LuaString toLuaString(@Nullable Object value) {
        if (value instanceof LuaString string) {
            return string;
        }
        return value instanceof Double number ? LuaString.wrap(NumberPrinter.print(number)) : null;
    }

    /** A number as C's {@code %.<precision>g} prints it. */
    public static LuaString format(double number, int precision) {
        return LuaString.wrap(NumberPrinter.general(number, precision));
    }

    /** What Lua's {@code type} returns. */
    public static String typeName(@Nullable Object value) {
        return Type.of(value).label;
    }

    /** What {@code tostring} returns if there is no metamethod. */
    static LuaString display(@Nullable Object value) {
        LuaString text = toLuaString(value);
        if (text != null) {
            return text;
        }
        if (value == null || value instanceof Boolean) {
            return LuaString.of(value == null ? "nil" : value.toString());
        }
        if (value == LuaUserdata.JSON_NULL) {
            return LuaString.of("userdata: (nil)");
        }
        return LuaString.of(
                typeName(value) + ": 0x" + Long.toHexString(0x7f0000000000L + 16L * System.identityHashCode(value)));
    }

    static @Nullable Object first(@Nullable Object results) {
        if (results instanceof Object[] several) {
            return several.length == 0 ? null : several[0];
        }
        return results;
    }

    static @Nullable Object[] all(@Nullable Object results) {
        return results instanceof Object[] several ? several : new Object[] {results};
    }

    /** An array of the first {@code count} of three values. */
    static @Nullable Object[] firstOf(int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
        return switch (count) {
            case 0 -> NONE;
            case 1 -> new Object[] {a};
            case 2 -> new Object[] {a, b};
            default -> new Object[] {a, b, c};
        };
    }

    static Object box(boolean value) {
        return value;
    }

    static @Nullable Object at(@Nullable Object[] values, int index) {
        return index < values.length ? values[index] : null;
    }

    /** One value before results. */
    static @Nullable Object[] prepend(@Nullable Object head, @Nullable Object results) {
        if (!(results instanceof Object[] rest)) {
            return new Object[] {head, results};
        }
        if (rest.length < 3) {
            return firstOf(rest.length + 1, head, at(rest, 0), at(rest, 1));
        }
        @Nullable Object[] joined = new Object[rest.length + 1];
        joined[0] = head;
        copy(rest, joined, 1);
        return joined;
    }

    /** Copies all of {@code source}. A bulk copy calls into the garbage collector, which does not pay for a few values. */
    static void copy(@Nullable Object[] source, @Nullable Object[] target, int offset) {
        if (source.length > 8) {
            System.arraycopy(source, 0, target, offset, source.length);
            return;
        }
        for (int i = 0; i < source.length; i++) {
            target[offset + i] = source[i];
        }
    }

    static @Nullable Object[] skip(@Nullable Object[] values, int count) {
        if (count >= values.length) {
            return NONE;
        }
        return values.length - count <= 3
                ? firstOf(values.length - count, values[count], at(values, count + 1), at(values, count + 2))
                : Arrays.copyOfRange(values, count, values.length);
    }
}
