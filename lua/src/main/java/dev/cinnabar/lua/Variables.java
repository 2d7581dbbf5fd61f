package dev.cinnabar.lua;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Nodes for constants and variables. */
final class Variables {
    private Variables() {}

    static final class Constant extends Expr {
        Constant(@Nullable Object value) {
            constant = value;
            if (value instanceof Double number) {
                constantNumber = number;
            }
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return constant;
        }
    }

    static final class Local extends Place {
        Local(int slot) {
            valueSlot = slot;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return frame.slots[valueSlot];
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            frame.slots[valueSlot] = value;
        }
    }

    static final class NumberLocal extends Place {
        NumberLocal(int slot) {
            numberSlot = slot;
        }

        @Override
        Object evaluate(LuaFrame frame) {
            return LuaValues.number(frame.numbers[numberSlot]);
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            frame.numbers[numberSlot] = frame.unbox(value);
        }
    }

    /** A local that is likely but not sure to hold numbers. Those stay unboxed until a box is needed. */
    static final class MixedLocal extends Place {
        /** In the slot, says that the value is among the frame's numbers. */
        private static final Object UNBOXED = new Object();

        private final int slot;

        MixedLocal(int slot) {
            this.slot = slot;
        }

        @Override
        boolean isUnboxed() {
            return true;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            if (frame.slots[slot] == UNBOXED) {
                frame.slots[slot] = LuaValues.number(frame.numbers[slot]);
            }
            return frame.slots[slot];
        }

        @Override
        double evaluateNumber(LuaFrame frame) {
            Object value = frame.slots[slot];
            return value == UNBOXED ? frame.numbers[slot] : frame.unbox(value);
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            frame.slots[slot] = value;
        }

        @Override
        void assignFrom(LuaFrame frame, Expr source) {
            if (source.isUnboxed()) {
                double number = source.number(frame);
                write(frame, number, frame.setAside(number));
            } else {
                assign(frame, null, source.value(frame));
            }
        }

        void write(LuaFrame frame, double number, @Nullable Object aside) {
            if (Double.isNaN(number)) {
                frame.slots[slot] = aside;
                return;
            }
            frame.numbers[slot] = number;
            if (frame.slots[slot] != UNBOXED) {
                frame.slots[slot] = UNBOXED;
            }
        }
    }

    static final class BoxedLocal extends Place {
        private final int slot;

        BoxedLocal(int slot) {
            this.slot = slot;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return ((Box) frame.slots[slot]).value;
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            ((Box) frame.slots[slot]).value = value;
        }

        @Override
        void declare(LuaFrame frame, @Nullable Object value) {
            frame.slots[slot] = new Box(value);
        }
    }

    /** A copied variable, or the box of a shared one. */
    static final class Upvalue extends Expr {
        private final int index;

        Upvalue(int index) {
            this.index = index;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return frame.upvalues[index];
        }
    }

    static final class BoxedUpvalue extends Place {
        private final int index;

        BoxedUpvalue(int index) {
            this.index = index;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return ((Box) frame.upvalues[index]).value;
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            ((Box) frame.upvalues[index]).value = value;
        }
    }

    static final class Varargs extends Expr {
        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return LuaValues.at(frame.varargs, 0);
        }

        @Override
        Object results(LuaFrame frame) {
            return frame.varargs;
        }

        @Override
        boolean isOpen() {
            return true;
        }
    }

    /** Lua 5.0's {@code arg}, which a vararg function has if it does not use {@code ...}. */
    static final class VarargTable extends Expr {
        @Override
        Object evaluate(LuaFrame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * frame.varargs.length);
            LuaTable table = LuaTable.wrap(Arrays.copyOf(frame.varargs, frame.varargs.length, Object[].class));
            table.putField("n", LuaValues.integer(frame.varargs.length));
            return table;
        }
    }

    /** Parentheses, which cut the results to one. */
    static final class FirstResult extends Expr {
        final Expr inner;

        FirstResult(Expr inner) {
            this.inner = inner;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return inner.evaluate(frame);
        }
    }

    static final class NewClosure extends Expr {
        private final Prototype code;
        private final Expr[] captures;

        NewClosure(Prototype code, Expr[] captures) {
            this.code = code;
            this.captures = captures;
        }

        @Override
        Object evaluate(LuaFrame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * captures.length);
            return new Closure(code, evaluateAll(frame, captures, false, 0), environment(frame));
        }
    }

    static LuaTable environment(LuaFrame frame) {
        return Objects.requireNonNull(frame.closure).environment;
    }
}
