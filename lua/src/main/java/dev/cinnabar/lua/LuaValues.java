package dev.cinnabar.lua;

import dev.cinnabar.lua.internal.runtime.Type;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.NumberParser;
import dev.cinnabar.lua.internal.text.NumberPrinter;
import org.jspecify.annotations.Nullable;

/**
 * Conversions between Lua values. A value is null (nil), a {@link Boolean}, a {@link Double}, a {@link LuaString}, a {@link
 * LuaTable}, a {@link LuaFunction}, a {@link LuaUserdata} or an opaque coroutine. No other object may be given to a script.
 */
public final class LuaValues {

    private LuaValues() {}

    /** The result of a function that returns nothing. */
    public static @Nullable Object[] noValues() {
        return Values.NONE;
    }

    /** An integer as a Lua number; small ones are shared. */
    public static Double integer(long value) {
        return Values.integer(value);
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
        return value instanceof LuaString string ? NumberParser.parse(string.bytes()) : null;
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
}
