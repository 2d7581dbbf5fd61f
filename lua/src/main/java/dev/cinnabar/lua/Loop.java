package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** A loop statement. Every turn counts towards the interrupt hook. */
abstract class Loop extends Stat {
    final Stat body;
    final Site site;

    Loop(Stat body, Site site) {
        this.body = body;
        this.site = site;
    }

    static @Nullable Object leave(Object outcome) {
        return outcome == BREAK ? null : outcome;
    }

    static final class While extends Loop {
        private final Expr condition;

        While(Expr condition, Stat body, Site site) {
            super(body, site);
            this.condition = condition;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            while (condition.test(frame)) {
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(outcome);
                }
                frame.loop(site);
            }
            return null;
        }
    }

    static final class Repeat extends Loop {
        private final Expr condition;

        Repeat(Expr condition, Stat body, Site site) {
            super(body, site);
            this.condition = condition;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            do {
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(outcome);
                }
                frame.loop(site);
            } while (!condition.test(frame));
            return null;
        }
    }

    static final class Counting extends Loop {
        private final Place variable;
        /** Start, limit and step. */
        private final Expr[] range;

        Counting(Place variable, Expr[] range, Stat body, Site site) {
            super(body, site);
            this.variable = variable;
            this.range = range;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            Object first = range[0].value(frame);
            Object second = range[1].value(frame);
            Object third = range[2].value(frame);
            double start = bound(frame, first, "initial value");
            double limit = bound(frame, second, "limit");
            double step = bound(frame, third, "step");
            int slot = variable.numberSlot;
            // Lua steps back once before it starts, which can round.
            for (double i = start - step + step; step > 0 ? i <= limit : i >= limit; i += step) {
                if (slot >= 0) {
                    frame.numbers[slot] = i;
                } else {
                    variable.declare(frame, i);
                }
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(outcome);
                }
                frame.loop(site);
            }
            return null;
        }

        private double bound(LuaFrame frame, @Nullable Object value, String role) {
            Double number = LuaValues.toNumber(value);
            if (number == null) {
                throw frame.at(site).error("'for' " + role + " must be a number");
            }
            return number;
        }
    }

    /** The generic for. It walks a table directly if the iterator is that of {@code pairs} or {@code ipairs}. */
    static final class Iterating extends Loop {
        private final Place[] variables;
        private final Expr[] sources;
        /** Shows the iterator's state to the memory census. */
        private final int stateSlot;

        Iterating(Place[] variables, Expr[] sources, int stateSlot, Stat body, Site site) {
            super(body, site);
            this.variables = variables;
            this.sources = sources;
            this.stateSlot = stateSlot;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            @Nullable Object[] start = Expr.evaluateAll(frame, sources, Expr.endsOpen(sources), 0);
            Object iterator = LuaValues.at(start, 0);
            Object subject = LuaValues.at(start, 1);
            Object control = LuaValues.at(start, 2);
            frame.slots[stateSlot] = subject == null ? iterator : subject;
            if (subject instanceof LuaTable table && iterator instanceof BaseLibrary builtin && variables.length <= 2) {
                if (builtin.op == BaseLibrary.Op.NEXT && control == null) {
                    return overEntries(frame, table);
                }
                if (builtin.op == BaseLibrary.Op.NEXT_ITEM && control instanceof Double zero && zero == 0) {
                    return overItems(frame, table);
                }
            }
            while (true) {
                @Nullable
                Object[] values =
                        LuaValues.all(Operators.call(frame.at(site), iterator, new Object[] {subject, control}));
                control = LuaValues.at(values, 0);
                if (control == null) {
                    return null;
                }
                for (int i = 0; i < variables.length; i++) {
                    variables[i].declare(frame, LuaValues.at(values, i));
                }
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(outcome);
                }
            }
        }

        private @Nullable Object overEntries(LuaFrame frame, LuaTable table) {
            for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
                Object outcome = turn(frame, table.keyAtPosition(at), table.valueAtPosition(at));
                if (outcome != null) {
                    return leave(outcome);
                }
            }
            return null;
        }

        private @Nullable Object overItems(LuaFrame frame, LuaTable table) {
            for (int index = 1; ; index++) {
                Object item = table.get(index);
                if (item == null) {
                    return null;
                }
                Object outcome = turn(frame, LuaValues.integer(index), item);
                if (outcome != null) {
                    return leave(outcome);
                }
            }
        }

        private @Nullable Object turn(LuaFrame frame, Object key, Object value) {
            frame.loop(site);
            variables[0].declare(frame, key);
            if (variables.length > 1) {
                variables[1].declare(frame, value);
            }
            return body.run(frame);
        }
    }
}
