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
        private final Expr operand;

        Not(Expr operand) {
            this.operand = operand;
        }

        @Override
        boolean test(LuaFrame frame) {
            return !operand.test(frame);
        }
    }

    static final class Equal extends Condition {
        private final Expr left;
        private final Expr right;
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
            return Operators.equal(frame, left.value(frame), right.value(frame), site) == expected;
        }
    }

    /** Equality with a right side that is known to be a number. */
    static final class EqualNumber extends Condition {
        private final Expr left;
        private final Expr right;
        private final boolean expected;

        EqualNumber(Expr left, Expr right, boolean expected) {
            this.left = left;
            this.right = right;
            this.expected = expected;
        }

        @Override
        boolean test(LuaFrame frame) {
            double a = left.number(frame);
            if (Double.isNaN(a)) {
                frame.rebox(a);
            }
            return (a == right.number(frame)) == expected;
        }
    }

    static final class Order extends Condition {
        private final Expr left;
        private final Expr right;
        private final boolean greater;
        private final boolean orEqual;
        private final Site site;

        Order(Expr left, Expr right, boolean greater, boolean orEqual, Site site) {
            this.left = left;
            this.right = right;
            this.greater = greater;
            this.orEqual = orEqual;
            this.site = site;
        }

        @Override
        boolean test(LuaFrame frame) {
            double a = left.number(frame);
            if (Double.isNaN(a)) {
                return compare(frame, frame.rebox(a), right.value(frame));
            }
            double b = right.number(frame);
            if (Double.isNaN(b)) {
                return compare(frame, a, frame.rebox(b));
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

    static final class And extends Expr {
        private final Expr left;
        private final Expr right;

        And(Expr left, Expr right) {
            this.left = left;
            this.right = right;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            Object first = left.value(frame);
            return LuaValues.isTrue(first) ? right.value(frame) : first;
        }

        @Override
        boolean test(LuaFrame frame) {
            return left.test(frame) && right.test(frame);
        }
    }

    static final class Or extends Expr {
        private final Expr left;
        private final Expr right;

        Or(Expr left, Expr right) {
            this.left = left;
            this.right = right;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            Object first = left.value(frame);
            return LuaValues.isTrue(first) ? first : right.value(frame);
        }

        @Override
        boolean test(LuaFrame frame) {
            return left.test(frame) || right.test(frame);
        }
    }
}
