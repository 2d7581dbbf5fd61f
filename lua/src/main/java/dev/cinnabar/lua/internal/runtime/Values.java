package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaValues;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What the interpreter does with values, and with lists of results: one value, or an {@code Object[]} of any number. */
public final class Values {
    public static final @Nullable Object[] NONE = {};
    public static final LuaString EMPTY_STRING = LuaString.of("");
    private static final int SMALL_COUNT = 1024;
    private static final Double[] SMALL_INTEGERS = new Double[SMALL_COUNT];

    static {
        for (int i = 0; i < SMALL_INTEGERS.length; i++) {
            SMALL_INTEGERS[i] = (double) (i - 1);
        }
    }

    private Values() {}

    public static Double integer(long value) {
        return value >= -1 && value < SMALL_INTEGERS.length - 1
                ? SMALL_INTEGERS[(int) value + 1]
                : Double.valueOf((double) value);
    }

    /** Any number as a Lua number. */
    public static Double number(double value) {
        int index = (int) value + 1;
        // The bits tell 0 from -0.
        return index >= 0
                        && index < SMALL_COUNT
                        && Double.doubleToRawLongBits(index - 1) == Double.doubleToRawLongBits(value)
                ? SMALL_INTEGERS[index]
                : Double.valueOf(value);
    }

    /** The bytes from {@code start} up to {@code end}, charged to the running script. */
    public static LuaString slice(Frame frame, LuaString string, int start, int end) {
        if (end - start == string.length()) {
            return string;
        }
        frame.allocate(Memory.STRING + end - start);
        return LuaString.copyOf(string.bytes(), start, end - start);
    }

    /** What {@code tostring} returns if there is no metamethod. */
    public static LuaString display(@Nullable Object value) {
        LuaString text = LuaValues.toLuaString(value);
        if (text != null) {
            return text;
        }
        if (value == null || value instanceof Boolean) {
            return LuaString.of(value == null ? "nil" : value.toString());
        }
        if (value == Userdata.JSON_NULL) {
            return LuaString.of("userdata: (nil)");
        }
        return LuaString.of(LuaValues.typeName(value) + ": 0x"
                + Long.toHexString(0x7f0000000000L + 16L * System.identityHashCode(value)));
    }

    public static @Nullable Object first(@Nullable Object results) {
        if (results instanceof Object[] several) {
            return several.length == 0 ? null : several[0];
        }
        return results;
    }

    public static @Nullable Object[] all(@Nullable Object results) {
        return results instanceof Object[] several ? several : new Object[] {results};
    }

    /** An array of the first {@code count} of three values. */
    public static @Nullable Object[] firstOf(int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
        return switch (count) {
            case 0 -> NONE;
            case 1 -> new Object[] {a};
            case 2 -> new Object[] {a, b};
            default -> new Object[] {a, b, c};
        };
    }

    public static Object box(boolean value) {
        return value;
    }

    public static @Nullable Object at(@Nullable Object[] values, int index) {
        return index < values.length ? values[index] : null;
    }

    /** One value before results. */
    public static @Nullable Object[] prepend(@Nullable Object head, @Nullable Object results) {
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
    public static void copy(@Nullable Object[] source, @Nullable Object[] target, int offset) {
        if (source.length > 8) {
            System.arraycopy(source, 0, target, offset, source.length);
            return;
        }
        for (int i = 0; i < source.length; i++) {
            target[offset + i] = source[i];
        }
    }

    public static @Nullable Object[] skip(@Nullable Object[] values, int count) {
        if (count >= values.length) {
            return NONE;
        }
        return values.length - count <= 3
                ? firstOf(values.length - count, values[count], at(values, count + 1), at(values, count + 2))
                : Arrays.copyOfRange(values, count, values.length);
    }
}
