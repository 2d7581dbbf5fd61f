package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A compiled expression. Parents ask for the form they need: a value, an unboxed number, a truth value or all results.
 * Locals and constants are the commonest operands, so the final methods read them without a virtual call.
 */
public abstract class Expr {
    public int valueSlot = -1;
    public int numberSlot = -1;

    public @Nullable Object constant;
    /** The constant if it is a number, else NaN. */
    double constantNumber = Double.NaN;

    public abstract @Nullable Object evaluate(Frame frame);

    public double evaluateNumber(Frame frame) {
        return frame.unbox(value(frame));
    }

    public boolean test(Frame frame) {
        return LuaValues.isTrue(value(frame));
    }

    /** One value, or an {@code Object[]} of any number of them. */
    public @Nullable Object results(Frame frame) {
        return value(frame);
    }

    /** Whether {@link #value} would have to box a number that {@link #number} has at hand. */
    public boolean isUnboxed() {
        return numberSlot >= 0;
    }

    /** Whether the expression can have more or fewer results than one. */
    public boolean isOpen() {
        return false;
    }

    public final @Nullable Object value(Frame frame) {
        if (valueSlot >= 0) {
            return frame.slots[valueSlot];
        }
        return constant != null ? constant : evaluate(frame);
    }

    /**
     * The value as a number. For any other value it is NaN, so after a NaN the caller must at once call {@link
     * Frame#rebox} or {@link Frame#setAside} to get the real value.
     */
    public final double number(Frame frame) {
        if (numberSlot >= 0) {
            return frame.numbers[numberSlot];
        }
        if (valueSlot >= 0) {
            return frame.unbox(frame.slots[valueSlot]);
        }
        return Double.isNaN(constantNumber) ? evaluateNumber(frame) : constantNumber;
    }

    /** Evaluates a list of expressions, with all results of the last, after {@code offset} places that stay empty. */
    static @Nullable Object[] evaluateAll(Frame frame, Expr[] list, boolean open, int offset) {
        return open || offset > 0 || list.length > 4
                ? evaluateLong(frame, list, open, offset)
                : evaluateShort(frame, list);
    }

    /** An array of a fixed size that is filled as it is made needs neither clearing nor write barriers. */
    private static @Nullable Object[] evaluateShort(Frame frame, Expr[] list) {
        if (list.length == 0) {
            return Values.NONE;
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

    private static @Nullable Object[] evaluateLong(Frame frame, Expr[] list, boolean open, int offset) {
        if (open && list.length == 1 && offset == 0) {
            return Values.all(list[0].results(frame));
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
    public static @Nullable Object[] spreadLast(Frame frame, @Nullable Object[] values) {
        int fixed = values.length - 1;
        if (!(values[fixed] instanceof Object[] several)) {
            return values;
        }
        frame.allocate(Memory.SLOT * several.length);
        if (fixed == 1) {
            return Values.prepend(values[0], several);
        }
        @Nullable Object[] all = Arrays.copyOf(values, fixed + several.length);
        Values.copy(several, all, fixed);
        return all;
    }

    public static boolean endsOpen(Expr[] list) {
        return list.length > 0 && list[list.length - 1].isOpen();
    }
}
