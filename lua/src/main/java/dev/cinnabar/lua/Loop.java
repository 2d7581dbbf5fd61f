package dev.cinnabar.lua;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A loop statement. Every turn counts towards the interrupt hook. */
abstract class Loop extends Stat {
    Stat body;
    final Site site;

    Loop(Stat body, Site site) {
        this.body = new Warming(body, faster -> this.body = faster);
        this.site = site;
    }

    /** The outcome of the loop, given that of a turn which did not just end. After a yield, {@code turns} are still due. */
    static @Nullable Object leave(LuaFrame frame, Object outcome, Supplier<@Nullable Object> turns) {
        if (outcome == SUSPENDED) {
            return Coroutine.then(frame, later -> later == null ? turns.get() : leave(frame, later, turns));
        }
        return outcome == BREAK ? null : outcome;
    }

    /** A {@code while} or a {@code repeat}, whose condition is part of the body. */
    static final class Endless extends Loop {
        Endless(Stat body, Site site) {
            super(body, site);
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            while (true) {
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(frame, outcome, () -> run(frame));
                }
                frame.loop(site);
            }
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
            // Lua steps back once before it starts, which can round.
            return countAfter(frame, start - step, limit, step);
        }

        private @Nullable Object countAfter(LuaFrame frame, double previous, double limit, double step) {
            int slot = variable.numberSlot;
            for (double i = previous + step; step > 0 ? i <= limit : i >= limit; i += step) {
                if (slot >= 0) {
                    frame.numbers[slot] = i;
                } else {
                    variable.declare(frame, LuaValues.number(i));
                }
                Object outcome = body.run(frame);
                if (outcome != null) {
                    double last = i;
                    return leave(frame, outcome, () -> countAfter(frame, last, limit, step));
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
                    return overEntries(frame, table, 0);
                }
                if (builtin.op == BaseLibrary.Op.NEXT_ITEM && control instanceof Double zero && zero == 0) {
                    return overItems(frame, table, 0);
                }
            }
            return overResults(frame, iterator, subject, control);
        }

        private @Nullable Object overResults(
                LuaFrame frame, @Nullable Object iterator, @Nullable Object subject, @Nullable Object control) {
            while (true) {
                Object results = Operators.callWithTwo(frame.at(site), iterator, subject, control);
                control = LuaValues.first(results);
                if (control == null) {
                    return null;
                }
                declare(frame, 0, control);
                for (int i = 1; i < variables.length; i++) {
                    declare(frame, i, results instanceof Object[] several ? LuaValues.at(several, i) : null);
                }
                Object outcome = body.run(frame);
                if (outcome != null) {
                    Object last = control;
                    return leave(frame, outcome, () -> overResults(frame, iterator, subject, last));
                }
            }
        }

        private @Nullable Object overEntries(LuaFrame frame, LuaTable table, int previous) {
            for (int at = table.nextPosition(previous); at > 0; at = table.nextPosition(at)) {
                Object outcome = turn(frame, table.keyAtPosition(at), table.valueAtPosition(at));
                if (outcome != null) {
                    int last = at;
                    return leave(frame, outcome, () -> overEntries(frame, table, last));
                }
            }
            return null;
        }

        private @Nullable Object overItems(LuaFrame frame, LuaTable table, int previous) {
            for (int index = previous + 1; ; index++) {
                Object item = table.get(index);
                if (item == null) {
                    return null;
                }
                Object outcome = turn(frame, LuaValues.integer(index), item);
                if (outcome != null) {
                    int last = index;
                    return leave(frame, outcome, () -> overItems(frame, table, last));
                }
            }
        }

        private @Nullable Object turn(LuaFrame frame, Object key, Object value) {
            frame.loop(site);
            declare(frame, 0, key);
            if (variables.length > 1) {
                declare(frame, 1, value);
            }
            return body.run(frame);
        }

        private void declare(LuaFrame frame, int index, @Nullable Object value) {
            Place variable = variables[index];
            if (variable.valueSlot >= 0) {
                frame.slots[variable.valueSlot] = value;
            } else {
                variable.declare(frame, value);
            }
        }
    }
}
