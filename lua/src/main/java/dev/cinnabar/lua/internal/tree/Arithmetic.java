package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import org.jspecify.annotations.Nullable;

/** An arithmetic operator. The unary minus has a right operand too, which it ignores. */
public final class Arithmetic extends Calculation {
    public final Metamethod event;
    public final Expr left;
    public final Expr right;
    /** The variables to blame for the operands. */
    private final Site leftSite;

    private final Site rightSite;

    public Arithmetic(Metamethod event, Expr left, Expr right, Site leftSite, Site rightSite) {
        this.event = event;
        this.left = left;
        this.right = right;
        this.leftSite = leftSite;
        this.rightSite = rightSite;
    }

    @Override
    public double evaluateNumber(Frame frame) {
        double a = left.number(frame);
        return apply(frame, a, frame.setAside(a), right.number(frame), event);
    }

    /** Takes {@link #event} as an argument, because in translated code that makes it a constant. */
    public double apply(Frame frame, double a, @Nullable Object aside, double b, Metamethod operator) {
        return Double.isNaN(a) || Double.isNaN(b) ? coerce(frame, a, aside, b) : compute(operator, a, b);
    }

    /** The JIT folds these comparisons with a constant, but not a switch on one. */
    private static double compute(Metamethod operator, double a, double b) {
        if (operator == Metamethod.ADD) {
            return a + b;
        }
        if (operator == Metamethod.SUB) {
            return a - b;
        }
        if (operator == Metamethod.MUL) {
            return a * b;
        }
        if (operator == Metamethod.DIV) {
            return a / b;
        }
        if (operator == Metamethod.MOD) {
            return Operators.modulo(a, b);
        }
        return operator == Metamethod.POW ? Operators.power(a, b) : -a;
    }

    private double coerce(Frame frame, double first, @Nullable Object aside, double second) {
        Object a = Frame.takeBack(first, aside);
        Object b = event == Metamethod.UNM ? a : frame.rebox(second);
        Double x = LuaValues.toNumber(a);
        Double y = LuaValues.toNumber(b);
        if (x != null && y != null) {
            return compute(event, x, y);
        }
        Object handler = event.ofEither(frame.at(leftSite), a, b);
        if (handler == null) {
            throw Operators.typeError(
                    frame, "perform arithmetic on", x == null ? a : b, x == null ? leftSite : rightSite);
        }
        return frame.unbox(Operators.apply(frame, handler, a, b));
    }
}
