package dev.cinnabar.lua;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A compiled expression. Parents ask for the form they need: a value, an unboxed number, a truth value or all results.
 * Locals and constants are the commonest operands, so the final methods read them without a virtual call.
 */
abstract class Expr {
    int valueSlot = -1;
    int numberSlot = -1;

    @Nullable
    Object constant;
    /** The constant if it is a number, else NaN. */
    double constantNumber = Double.NaN;

    abstract @Nullable Object evaluate(LuaFrame frame);

    double evaluateNumber(LuaFrame frame) {
        return frame.unbox(value(frame));
    }

    boolean test(LuaFrame frame) {
        return LuaValues.isTrue(value(frame));
    }

    /** One value, or an {@code Object[]} of any number of them. */
    @Nullable
    Object results(LuaFrame frame) {
        return value(frame);
    }

    /** Whether {@link #value} would have to box a number that {@link #number} has at hand. */
    boolean isUnboxed() {
        return numberSlot >= 0;
    }

    /** Whether the expression can have more or fewer results than one. */
    boolean isOpen() {
        return false;
    }

    final @Nullable Object value(LuaFrame frame) {
        if (valueSlot >= 0) {
            return frame.slots[valueSlot];
        }
        return constant != null ? constant : evaluate(frame);
    }

    /**
     * The value as a number. For any other value it is NaN, so after a NaN the caller must at once call {@link
     * LuaFrame#rebox} or {@link LuaFrame#setAside} to get the real value.
     */
    final double number(LuaFrame frame) {
        if (numberSlot >= 0) {
            return frame.numbers[numberSlot];
        }
        if (valueSlot >= 0) {
            return frame.unbox(frame.slots[valueSlot]);
        }
        return Double.isNaN(constantNumber) ? evaluateNumber(frame) : constantNumber;
    }

    /** Evaluates a list of expressions, with all results of the last, after {@code offset} places that stay empty. */
    static @Nullable Object[] evaluateAll(LuaFrame frame, Expr[] list, boolean open, int offset) {
        return open || offset > 0 || list.length > 4
                ? evaluateLong(frame, list, open, offset)
                : evaluateShort(frame, list);
    }

    /** An array of a fixed size that is filled as it is made needs neither clearing nor write barriers. */
    private static @Nullable Object[] evaluateShort(LuaFrame frame, Expr[] list) {
        if (list.length == 0) {
            return LuaValues.NONE;
        }
        Object first = list[0].value(frame);
        if (list.length == 1) {
            return new Object[] {first};
        }
        Object second = list[1].value(frame);
        if (list.length == 2) {
            return new Object[] {first, second};
        }
        Object third = list[2].value(frame);
        if (list.length == 3) {
            return new Object[] {first, second, third};
        }
        Object fourth = list[3].value(frame);
        return new Object[] {first, second, third, fourth};
    }

    private static @Nullable Object[] evaluateLong(LuaFrame frame, Expr[] list, boolean open, int offset) {
        if (open && list.length == 1 && offset == 0) {
            return LuaValues.all(list[0].results(frame));
        }
        @Nullable Object[] values = new Object[offset + list.length];
        int fixed = open ? list.length - 1 : list.length;
        for (int i = 0; i < fixed; i++) {
            values[offset + i] = list[i].value(frame);
        }
        if (!open) {
            return values;
        }
        values[offset + fixed] = list[fixed].results(frame);
        return spreadLast(frame, values);
    }

    /** The last of the values may be an array of results, which then take its place. */
    static @Nullable Object[] spreadLast(LuaFrame frame, @Nullable Object[] values) {
        int fixed = values.length - 1;
        if (!(values[fixed] instanceof Object[] several)) {
            return values;
        }
        frame.allocate(Memory.SLOT * several.length);
        if (fixed == 1) {
            return LuaValues.prepend(values[0], several);
        }
        @Nullable Object[] all = Arrays.copyOf(values, fixed + several.length);
        LuaValues.copy(several, all, fixed);
        return all;
    }

    static boolean endsOpen(Expr[] list) {
        return list.length > 0 && list[list.length - 1].isOpen();
    }
}
