package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A library function. Each library is one class that switches on an enum, rather than a lambda for each function,
 * because linking a hundred lambdas would dominate a cold start.
 */
abstract class Builtin extends AbstractFunction {
    /** The most values that Lua lets a library function return. */
    static final int MAX_RESULTS = 8000;

    static String nameOf(Enum<?> op) {
        return op.name().toLowerCase(Locale.ROOT);
    }

    /** An error about the argument at a zero-based index, which names the function as its caller does. */
    static LuaError badArgument(Frame frame, int index, String problem) {
        Site site = frame.site();
        boolean method = site.kind().equals("method");
        if (method && index == 0) {
            return frame.error("calling '" + site.name() + "' on bad self (" + problem + ")");
        }
        return frame.error(
                "bad argument #" + (method ? index : index + 1) + " to '" + site.name() + "' (" + problem + ")");
    }

    static LuaError wrongType(Frame frame, @Nullable Object[] args, int index, String expected) {
        return badArgument(
                frame,
                index,
                expected + " expected, got " + (index < args.length ? LuaValues.typeName(args[index]) : "no value"));
    }

    static boolean has(@Nullable Object[] args, int index) {
        return Values.at(args, index) != null;
    }

    static @Nullable Object any(Frame frame, @Nullable Object[] args, int index) {
        if (index >= args.length) {
            throw badArgument(frame, index, "value expected");
        }
        return args[index];
    }

    static double number(Frame frame, @Nullable Object[] args, int index) {
        Double value = LuaValues.toNumber(Values.at(args, index));
        if (value == null) {
            throw wrongType(frame, args, index, "number");
        }
        return value;
    }

    /** A C cast as x86-64 does it. */
    static long toLong(double value) {
        return value < 0x1p63 ? (long) value : Long.MIN_VALUE;
    }

    static long toUnsignedLong(double value) {
        return value >= 0x1p64 ? 0 : value >= 0x1p63 ? (long) (value - 0x1p63) ^ Long.MIN_VALUE : toLong(value);
    }

    static long longInteger(Frame frame, @Nullable Object[] args, int index, long absent) {
        return has(args, index) ? toLong(number(frame, args, index)) : absent;
    }

    static int integer(Frame frame, @Nullable Object[] args, int index) {
        return (int) toLong(number(frame, args, index));
    }

    static int integer(Frame frame, @Nullable Object[] args, int index, int absent) {
        return (int) longInteger(frame, args, index, absent);
    }

    static LuaString string(Frame frame, @Nullable Object[] args, int index) {
        LuaString value = LuaValues.toLuaString(Values.at(args, index));
        if (value == null) {
            throw wrongType(frame, args, index, "string");
        }
        return value;
    }

    static LuaTable table(Frame frame, @Nullable Object[] args, int index) {
        if (Values.at(args, index) instanceof LuaTable table) {
            return table;
        }
        throw wrongType(frame, args, index, "table");
    }

    static AbstractFunction function(Frame frame, @Nullable Object[] args, int index) {
        if (Values.at(args, index) instanceof AbstractFunction function) {
            return function;
        }
        throw wrongType(frame, args, index, "function");
    }

    static LuaTable writable(Frame frame, LuaTable table) {
        if (Tables.isReadOnly(table)) {
            throw frame.raise(LuaString.of(Operators.READ_ONLY));
        }
        return table;
    }

    static @Nullable Object[] pair(@Nullable Object first, @Nullable Object second) {
        return new Object[] {first, second};
    }
}
