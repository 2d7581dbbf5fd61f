package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import org.jspecify.annotations.Nullable;

/** Nodes for comparisons and logical operators. */
public final class Conditions {
    private Conditions() {}

    public abstract static class Condition extends Expr {
        @Override
        public final Object evaluate(Frame frame) {
            return test(frame);
        }

        @Override
        public abstract boolean test(Frame frame);
    }

    public static final class Not extends Condition {
        public final Expr operand;

        public Not(Expr operand) {
            this.operand = operand;
        }

        @Override
        public boolean test(Frame frame) {
            return !operand.test(frame);
        }
    }

    public static final class Equal extends Condition {
        public final Expr left;
        public final Expr right;
        private final boolean expected;
        private final Site site;

        public Equal(Expr left, Expr right, boolean expected, Site site) {
            this.left = left;
            this.right = right;
            this.expected = expected;
            this.site = site;
        }

        @Override
        public boolean test(Frame frame) {
            return apply(frame, left.value(frame), right.value(frame));
        }

        public boolean apply(Frame frame, @Nullable Object a, @Nullable Object b) {
            return Operators.equal(frame, a, b, site) == expected;
        }
    }

    /** A comparison whose operands are likely to be numbers. */
    public abstract static class Numeric extends Condition {
        public final Expr left;
        public final Expr right;

        Numeric(Expr left, Expr right) {
            this.left = left;
            this.right = right;
        }

        @Override
        public final boolean test(Frame frame) {
            double a = left.number(frame);
            return apply(frame, a, frame.setAside(a), right.number(frame));
        }

        public abstract boolean apply(Frame frame, double a, @Nullable Object aside, double b);
    }

    /** Equality with a right side that is known to be a number. */
    public static final class EqualNumber extends Numeric {
        private final boolean expected;

        public EqualNumber(Expr left, Expr right, boolean expected) {
            super(left, right);
            this.expected = expected;
        }

        @Override
        public boolean apply(Frame frame, double a, @Nullable Object aside, double b) {
            return (a == b) == expected;
        }
    }

    public static final class Order extends Numeric {
        private final boolean greater;
        private final boolean orEqual;
        private final Site site;

        public Order(Expr left, Expr right, boolean greater, boolean orEqual, Site site) {
            super(left, right);
            this.greater = greater;
            this.orEqual = orEqual;
            this.site = site;
        }

        @Override
        public boolean apply(Frame frame, double a, @Nullable Object aside, double b) {
            if (Double.isNaN(a) || Double.isNaN(b)) {
                return compare(frame, Frame.takeBack(a, aside), frame.rebox(b));
            }
            if (greater) {
                return orEqual ? a >= b : a > b;
            }
            return orEqual ? a <= b : a < b;
        }

        private boolean compare(Frame frame, @Nullable Object a, @Nullable Object b) {
            return Operators.less(frame.at(site), greater ? b : a, greater ? a : b, orEqual);
        }
    }

    public static final class Logical extends Expr {
        public final Expr left;
        public final Expr right;
        /** The truth of the left side that makes the right one needless: true for {@code or}, false for {@code and}. */
        public final boolean settledBy;

        public Logical(Expr left, Expr right, boolean settledBy) {
            this.left = left;
            this.right = right;
            this.settledBy = settledBy;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            Object first = left.value(frame);
            return LuaValues.isTrue(first) == settledBy ? first : right.value(frame);
        }

        @Override
        public boolean test(Frame frame) {
            return left.test(frame) == settledBy ? settledBy : right.test(frame);
        }
    }
}
