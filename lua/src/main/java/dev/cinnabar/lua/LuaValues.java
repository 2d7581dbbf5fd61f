package dev.cinnabar.lua;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Conversions between Lua values. A value is null (nil), a {@link Boolean}, a {@link Double}, a {@link LuaString}, a {@link
 * LuaTable}, a {@link LuaFunction}, a {@link LuaUserdata} or an opaque coroutine. No other object may be given to a script.
 */
public final class LuaValues {
    static final @Nullable Object[] NONE = {};
    private static final Double[] SMALL_INTEGERS = new Double[1024];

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

    static @Nullable Object at(@Nullable Object[] values, int index) {
        return index < values.length ? values[index] : null;
    }

    static @Nullable Object[] prepend(@Nullable Object head, @Nullable Object[] rest) {
        @Nullable Object[] joined = new Object[rest.length + 1];
        joined[0] = head;
        System.arraycopy(rest, 0, joined, 1, rest.length);
        return joined;
    }

    static @Nullable Object[] skip(@Nullable Object[] values, int count) {
        return count >= values.length ? NONE : Arrays.copyOfRange(values, count, values.length);
    }
}
