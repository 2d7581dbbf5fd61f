package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** A node for an arithmetic operator. The commonest have a class each, in which the JIT can inline both methods into straight-line code. */
abstract class Arithmetic extends Expr {
    final Expr left;
    final Expr right;
    private final Metamethod event;
    private final Site leftSite;
    private final Site rightSite;

    /** The operands, and the variables to blame for them. */
    record Operands(Expr left, Expr right, Site leftSite, Site rightSite) {}

    private Arithmetic(Metamethod event, Operands operands) {
        this.event = event;
        left = operands.left();
        right = operands.right();
        leftSite = operands.leftSite();
        rightSite = operands.rightSite();
    }

    static Expr of(Metamethod event, Operands operands) {
        return switch (event) {
            case ADD ->
                new Arithmetic(event, operands) {
                    @Override
                    @Nullable
                    Object evaluate(LuaFrame frame) {
                        return frame.rebox(evaluateNumber(frame));
                    }

                    @Override
                    double evaluateNumber(LuaFrame frame) {
                        double a = left.number(frame);
                        if (Double.isNaN(a)) {
                            return coerceLeft(frame, a);
                        }
                        double b = right.number(frame);
                        return Double.isNaN(b) ? coerce(frame, a, frame.rebox(b)) : a + b;
                    }
                };
            case SUB ->
                new Arithmetic(event, operands) {
                    @Override
                    @Nullable
                    Object evaluate(LuaFrame frame) {
                        return frame.rebox(evaluateNumber(frame));
                    }

                    @Override
                    double evaluateNumber(LuaFrame frame) {
                        double a = left.number(frame);
                        if (Double.isNaN(a)) {
                            return coerceLeft(frame, a);
                        }
                        double b = right.number(frame);
                        return Double.isNaN(b) ? coerce(frame, a, frame.rebox(b)) : a - b;
                    }
                };
            case MUL ->
                new Arithmetic(event, operands) {
                    @Override
                    @Nullable
                    Object evaluate(LuaFrame frame) {
                        return frame.rebox(evaluateNumber(frame));
                    }

                    @Override
                    double evaluateNumber(LuaFrame frame) {
                        double a = left.number(frame);
                        if (Double.isNaN(a)) {
                            return coerceLeft(frame, a);
                        }
                        double b = right.number(frame);
                        return Double.isNaN(b) ? coerce(frame, a, frame.rebox(b)) : a * b;
                    }
                };
            default ->
                new Arithmetic(event, operands) {
                    @Override
                    @Nullable
                    Object evaluate(LuaFrame frame) {
                        return frame.rebox(evaluateNumber(frame));
                    }

                    @Override
                    double evaluateNumber(LuaFrame frame) {
                        double a = left.number(frame);
                        if (Double.isNaN(a)) {
                            return coerceLeft(frame, a);
                        }
                        double b = right.number(frame);
                        return Double.isNaN(b) ? coerce(frame, a, frame.rebox(b)) : compute(a, b);
                    }
                };
        };
    }

    final double compute(double a, double b) {
        if (event == Metamethod.MOD) {
            return Operators.modulo(a, b);
        }
        if (event == Metamethod.DIV) {
            return a / b;
        }
        return switch (event) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case POW -> Operators.power(a, b);
            default -> -a;
        };
    }

    final double coerceLeft(LuaFrame frame, double number) {
        Object a = frame.rebox(number);
        return coerce(frame, a, event == Metamethod.UNM ? a : right.value(frame));
    }

    final double coerce(LuaFrame frame, @Nullable Object a, @Nullable Object b) {
        Double x = LuaValues.toNumber(a);
        Double y = LuaValues.toNumber(b);
        if (x != null && y != null) {
            return compute(x, y);
        }
        Object handler = event.ofEither(frame.at(leftSite), a, b);
        if (handler == null) {
            throw Operators.typeError(
                    frame, "perform arithmetic on", x == null ? a : b, x == null ? leftSite : rightSite);
        }
        return frame.unbox(Operators.apply(frame, handler, a, b));
    }
}
