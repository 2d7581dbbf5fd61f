package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import org.jspecify.annotations.Nullable;

/** The full meaning of Lua's operators, with coercions, metamethods and errors. Nodes handle the common cases inline. */
public final class Operators {
    public static final String READ_ONLY = "Attempt to modify a readonly table";
    private static final int MAX_METATABLE_CHAIN = 100;

    private Operators() {}

    public static LuaError typeError(Frame frame, String action, @Nullable Object value, Site variable) {
        String type = LuaValues.typeName(value);
        return frame.error("attempt to " + action
                + (variable.kind().isEmpty()
                        ? " a " + type + " value"
                        : " " + variable.kind() + " '" + variable.name() + "' (a " + type + " value)"));
    }

    public static @Nullable Object call(Frame frame, @Nullable Object callee, @Nullable Object[] args) {
        frame.work(1);
        return frame.isDeep()
                ? frame.state.<@Nullable Object>withRoom(() -> callUncounted(frame, callee, args, Site.NOWHERE))
                : callUncounted(frame, callee, args, Site.NOWHERE);
    }

    public static @Nullable Object callUncounted(
            Frame frame, @Nullable Object callee, @Nullable Object[] args, Site variable) {
        if (callee instanceof AbstractFunction function) {
            return function.call(frame, args);
        }
        if (Metamethod.CALL.of(frame, callee) instanceof AbstractFunction handler) {
            return handler.call(frame, Values.prepend(callee, args));
        }
        throw typeError(frame, "call", callee, variable);
    }

    public static @Nullable Object apply(
            Frame frame, @Nullable Object callee, @Nullable Object left, @Nullable Object right) {
        return Values.first(callWithTwo(frame, callee, left, right));
    }

    public static @Nullable Object callWithTwo(
            Frame frame, @Nullable Object callee, @Nullable Object left, @Nullable Object right) {
        if (callee instanceof Closure closure && !closure.code.vararg) {
            frame.work(1);
            return Closure.finish(frame.enter(closure, closure.code, left, right, null, false));
        }
        return call(frame, callee, new Object[] {left, right});
    }

    public static @Nullable Object index(Frame frame, @Nullable Object target, @Nullable Object key, Site variable) {
        for (int step = 0; step < MAX_METATABLE_CHAIN; step++) {
            Object value = target instanceof LuaTable table ? table.get(key) : null;
            if (value != null) {
                return value;
            }
            Object handler = Metamethod.INDEX.of(frame, target);
            if (handler == null) {
                if (target instanceof LuaTable) {
                    return null;
                }
                throw typeError(frame, "index", target, step == 0 ? variable : Site.NOWHERE);
            }
            if (handler instanceof AbstractFunction) {
                return apply(frame, handler, target, key);
            }
            target = handler;
        }
        throw frame.error("loop in gettable");
    }

    public static void assign(
            Frame frame, @Nullable Object target, @Nullable Object key, @Nullable Object value, Site variable) {
        for (int step = 0; step < MAX_METATABLE_CHAIN; step++) {
            Object handler = Metamethod.NEWINDEX.of(frame, target);
            if (target instanceof LuaTable table) {
                if (table.readOnly) {
                    throw frame.error(READ_ONLY);
                }
                Object validKey = checkKey(frame, key);
                if (handler == null || table.get(validKey) != null) {
                    table.store(frame, validKey, value);
                    return;
                }
            } else if (handler == null) {
                throw typeError(frame, "index", target, step == 0 ? variable : Site.NOWHERE);
            }
            if (handler instanceof AbstractFunction) {
                call(frame, handler, new Object[] {target, key, value});
                return;
            }
            target = handler;
        }
        throw frame.error("loop in settable");
    }

    public static Object checkKey(Frame frame, @Nullable Object key) {
        if (key == null) {
            throw frame.error("table index is nil");
        }
        if (key instanceof Double number && number.isNaN()) {
            throw frame.error("table index is NaN");
        }
        return key;
    }

    public static double modulo(double left, double right) {
        return left - Math.floor(left / right) * right;
    }

    public static double power(double base, double exponent) {
        // C defines these two as 1, and Java as NaN.
        return base == 1 || (base == -1 && Double.isInfinite(exponent)) ? 1 : Math.pow(base, exponent);
    }

    public static boolean rawEquals(@Nullable Object left, @Nullable Object right) {
        if (left instanceof Double a) {
            return right instanceof Double b && a.doubleValue() == b.doubleValue();
        }
        if (left instanceof LuaString a) {
            return a.equals(right);
        }
        return left instanceof Boolean a ? a.equals(right) : left == right;
    }

    public static boolean equal(Frame frame, @Nullable Object left, @Nullable Object right, Site site) {
        if (left instanceof LuaString text) {
            countReading(frame, text);
            return text.equals(right);
        }
        if (rawEquals(left, right)) {
            return true;
        }
        if (!(left instanceof LuaTable || left instanceof Userdata)) {
            return false;
        }
        Object handler = sharedHandler(frame, Metamethod.EQ, left, right);
        return handler != null && LuaValues.isTrue(apply(frame.at(site), handler, left, right));
    }

    private static void countReading(Frame frame, LuaString text) {
        if (text.length() > 1024) {
            frame.work(text.length() >> 8);
        }
    }

    public static boolean less(Frame frame, @Nullable Object left, @Nullable Object right, boolean orEqual) {
        if (left instanceof Double a && right instanceof Double b) {
            return orEqual ? a <= b : a < b;
        }
        if (left instanceof LuaString a && right instanceof LuaString b) {
            countReading(frame, a);
            return a.compareTo(b) < (orEqual ? 1 : 0);
        }
        Object handler = sharedHandler(frame, orEqual ? Metamethod.LE : Metamethod.LT, left, right);
        if (handler != null) {
            return LuaValues.isTrue(apply(frame, handler, left, right));
        }
        Object opposite = orEqual ? sharedHandler(frame, Metamethod.LT, left, right) : null;
        if (opposite != null) {
            return !LuaValues.isTrue(apply(frame, opposite, /* left= */ right, /* right= */ left));
        }
        String first = LuaValues.typeName(left);
        String second = LuaValues.typeName(right);
        // Lua 5.1 tells types apart by their third letter, and so confuses "string" with "thread".
        throw frame.error("attempt to compare "
                + (first.charAt(2) == second.charAt(2) ? "two " + first + " values" : first + " with " + second));
    }

    private static @Nullable Object sharedHandler(
            Frame frame, Metamethod event, @Nullable Object left, @Nullable Object right) {
        Object handler = event.of(frame, left);
        return handler != null && Type.of(left) == Type.of(right) && rawEquals(handler, event.of(frame, right))
                ? handler
                : null;
    }
}
