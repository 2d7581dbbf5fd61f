package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** Nodes for comparisons and logical operators. */
final class Conditions {
    private Conditions() {}

    abstract static class Condition extends Expr {
        @Override
        final Object evaluate(LuaFrame frame) {
            return test(frame);
        }

        @Override
        abstract boolean test(LuaFrame frame);
    }

    static final class Not extends Condition {
        final Expr operand;

        Not(Expr operand) {
            this.operand = operand;
        }

        @Override
        boolean test(LuaFrame frame) {
            return !operand.test(frame);
        }
    }

    static final class Equal extends Condition {
        final Expr left;
        final Expr right;
        private final boolean expected;
        private final Site site;

        Equal(Expr left, Expr right, boolean expected, Site site) {
            this.left = left;
            this.right = right;
            this.expected = expected;
            this.site = site;
        }

        @Override
        boolean test(LuaFrame frame) {
            return apply(frame, left.value(frame), right.value(frame));
        }

        boolean apply(LuaFrame frame, @Nullable Object a, @Nullable Object b) {
            return Operators.equal(frame, a, b, site) == expected;
        }
    }

    /** A comparison whose operands are likely to be numbers. */
    abstract static class Numeric extends Condition {
        final Expr left;
        final Expr right;

        Numeric(Expr left, Expr right) {
            this.left = left;
            this.right = right;
        }

        @Override
        final boolean test(LuaFrame frame) {
            double a = left.number(frame);
            return apply(frame, a, frame.setAside(a), right.number(frame));
        }

        abstract boolean apply(LuaFrame frame, double a, @Nullable Object aside, double b);
    }

    /** Equality with a right side that is known to be a number. */
    static final class EqualNumber extends Numeric {
        private final boolean expected;

        EqualNumber(Expr left, Expr right, boolean expected) {
            super(left, right);
            this.expected = expected;
        }

        @Override
        boolean apply(LuaFrame frame, double a, @Nullable Object aside, double b) {
            return (a == b) == expected;
        }
    }

    static final class Order extends Numeric {
        private final boolean greater;
        private final boolean orEqual;
        private final Site site;

        Order(Expr left, Expr right, boolean greater, boolean orEqual, Site site) {
            super(left, right);
            this.greater = greater;
            this.orEqual = orEqual;
            this.site = site;
        }

        @Override
        boolean apply(LuaFrame frame, double a, @Nullable Object aside, double b) {
            if (Double.isNaN(a) || Double.isNaN(b)) {
                return compare(frame, LuaFrame.takeBack(a, aside), frame.rebox(b));
            }
            if (greater) {
                return orEqual ? a >= b : a > b;
            }
            return orEqual ? a <= b : a < b;
        }

        private boolean compare(LuaFrame frame, @Nullable Object a, @Nullable Object b) {
            return Operators.less(frame.at(site), greater ? b : a, greater ? a : b, orEqual);
        }
    }

    static final class Logical extends Expr {
        final Expr left;
        final Expr right;
        /** The truth of the left side that makes the right one needless: true for {@code or}, false for {@code and}. */
        final boolean settledBy;

        Logical(Expr left, Expr right, boolean settledBy) {
            this.left = left;
            this.right = right;
            this.settledBy = settledBy;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            Object first = left.value(frame);
            return LuaValues.isTrue(first) == settledBy ? first : right.value(frame);
        }

        @Override
        boolean test(LuaFrame frame) {
            return left.test(frame) == settledBy ? settledBy : right.test(frame);
        }
    }
}
