package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Box;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Prototype;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Nodes for constants and variables. */
public final class Variables {
    private Variables() {}

    public static final class Constant extends Expr {
        public Constant(@Nullable Object value) {
            constant = value;
            if (value instanceof Double number) {
                constantNumber = number;
            }
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return constant;
        }
    }

    public static final class Local extends Place {
        public Local(int slot) {
            valueSlot = slot;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return frame.slots[valueSlot];
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            frame.slots[valueSlot] = value;
        }
    }

    public static final class NumberLocal extends Place {
        public NumberLocal(int slot) {
            numberSlot = slot;
        }

        @Override
        public Object evaluate(Frame frame) {
            return Values.number(frame.numbers[numberSlot]);
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            frame.numbers[numberSlot] = frame.unbox(value);
        }
    }

    /** A local that is likely but not sure to hold numbers. Those stay unboxed until a box is needed. */
    public static final class MixedLocal extends Place {
        /** In the slot, says that the value is among the frame's numbers. */
        private static final Object UNBOXED = new Object();

        private final int slot;

        public MixedLocal(int slot) {
            this.slot = slot;
        }

        @Override
        public boolean isUnboxed() {
            return true;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            if (frame.slots[slot] == UNBOXED) {
                frame.slots[slot] = Values.number(frame.numbers[slot]);
            }
            return frame.slots[slot];
        }

        @Override
        public double evaluateNumber(Frame frame) {
            Object value = frame.slots[slot];
            return value == UNBOXED ? frame.numbers[slot] : frame.unbox(value);
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            frame.slots[slot] = value;
        }

        @Override
        void assignFrom(Frame frame, Expr source) {
            if (source.isUnboxed()) {
                double number = source.number(frame);
                write(frame, number, frame.setAside(number));
            } else {
                assign(frame, null, source.value(frame));
            }
        }

        public void write(Frame frame, double number, @Nullable Object aside) {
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

    public static final class BoxedLocal extends Place {
        private final int slot;

        public BoxedLocal(int slot) {
            this.slot = slot;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return ((Box) frame.slots[slot]).value;
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            ((Box) frame.slots[slot]).value = value;
        }

        @Override
        public void declare(Frame frame, @Nullable Object value) {
            frame.slots[slot] = new Box(value);
        }
    }

    /** A copied variable, or the box of a shared one. */
    public static final class Upvalue extends Expr {
        private final int index;

        public Upvalue(int index) {
            this.index = index;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return frame.upvalues[index];
        }
    }

    public static final class BoxedUpvalue extends Place {
        private final int index;

        public BoxedUpvalue(int index) {
            this.index = index;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return ((Box) frame.upvalues[index]).value;
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            ((Box) frame.upvalues[index]).value = value;
        }
    }

    public static final class Varargs extends Expr {
        @Override
        public @Nullable Object evaluate(Frame frame) {
            return Values.at(frame.varargs, 0);
        }

        @Override
        public Object results(Frame frame) {
            return frame.varargs;
        }

        @Override
        public boolean isOpen() {
            return true;
        }
    }

    /** Lua 5.0's {@code arg}, which a vararg function has if it does not use {@code ...}. */
    public static final class VarargTable extends Expr {
        @Override
        public Object evaluate(Frame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * frame.varargs.length);
            LuaTable table = LuaTable.wrap(Arrays.copyOf(frame.varargs, frame.varargs.length, Object[].class));
            table.putField("n", Values.integer(frame.varargs.length));
            return table;
        }
    }

    /** Parentheses, which cut the results to one. */
    public static final class FirstResult extends Expr {
        public final Expr inner;

        public FirstResult(Expr inner) {
            this.inner = inner;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return inner.evaluate(frame);
        }
    }

    public static final class NewClosure extends Expr {
        private final Prototype code;
        private final Expr[] captures;

        public NewClosure(Prototype code, Expr[] captures) {
            this.code = code;
            this.captures = captures;
        }

        @Override
        public Object evaluate(Frame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * captures.length);
            return new Closure(code, evaluateAll(frame, captures, false, 0), environment(frame));
        }
    }

    static LuaTable environment(Frame frame) {
        return Objects.requireNonNull(frame.closure).environment;
    }
}
