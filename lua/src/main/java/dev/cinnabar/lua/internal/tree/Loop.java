package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Coroutine;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A loop statement. Every turn counts towards the interrupt hook. */
public abstract class Loop extends Stat {
    /** It may be replaced between two turns, by code that does the same. */
    public Stat body;

    final Site site;

    public Loop(Stat body, Site site) {
        this.body = body;
        this.site = site;
    }

    /** The outcome of the loop, given that of a turn which did not just end. After a yield, {@code turns} are still due. */
    static @Nullable Object leave(Frame frame, Object outcome, Supplier<@Nullable Object> turns) {
        if (outcome == SUSPENDED) {
            return Coroutine.then(frame, later -> later == null ? turns.get() : leave(frame, later, turns));
        }
        return outcome == BREAK ? null : outcome;
    }

    /** A {@code while} or a {@code repeat}, whose condition is part of the body. */
    public static final class Endless extends Loop {
        public Endless(Stat body, Site site) {
            super(body, site);
        }

        @Override
        public @Nullable Object run(Frame frame) {
            while (true) {
                Object outcome = body.run(frame);
                if (outcome != null) {
                    return leave(frame, outcome, () -> run(frame));
                }
                frame.loop(site);
            }
        }
    }

    public static final class Counting extends Loop {
        private final Place variable;
        /** Start, limit and step. */
        private final Expr[] range;

        public Counting(Place variable, Expr[] range, Stat body, Site site) {
            super(body, site);
            this.variable = variable;
            this.range = range;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            Object first = range[0].value(frame);
            Object second = range[1].value(frame);
            Object third = range[2].value(frame);
            double start = bound(frame, first, "initial value");
            double limit = bound(frame, second, "limit");
            double step = bound(frame, third, "step");
            // Lua steps back once before it starts, which can round.
            return countAfter(frame, start - step, limit, step);
        }

        private @Nullable Object countAfter(Frame frame, double previous, double limit, double step) {
            int slot = variable.numberSlot;
            for (double i = previous + step; step > 0 ? i <= limit : i >= limit; i += step) {
                if (slot >= 0) {
                    frame.numbers[slot] = i;
                } else {
                    variable.declare(frame, Values.number(i));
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

        private double bound(Frame frame, @Nullable Object value, String role) {
            Double number = LuaValues.toNumber(value);
            if (number == null) {
                throw frame.at(site).error("'for' " + role + " must be a number");
            }
            return number;
        }
    }

    /** The generic for. It walks a table directly if the iterator is that of {@code pairs} or {@code ipairs}. */
    public static final class Iterating extends Loop {
        private final Place[] variables;
        private final Expr[] sources;
        /** Shows the iterator's state to the memory census. */
        private final int stateSlot;

        public Iterating(Place[] variables, Expr[] sources, int stateSlot, Stat body, Site site) {
            super(body, site);
            this.variables = variables;
            this.sources = sources;
            this.stateSlot = stateSlot;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            @Nullable Object[] start = Expr.evaluateAll(frame, sources, Expr.endsOpen(sources), 0);
            Object iterator = Values.at(start, 0);
            Object subject = Values.at(start, 1);
            Object control = Values.at(start, 2);
            frame.slots[stateSlot] = subject == null ? iterator : subject;
            if (subject instanceof LuaTable table
                    && iterator instanceof AbstractFunction function
                    && variables.length <= 2) {
                if (function.walk() == AbstractFunction.Walk.ENTRIES && control == null) {
                    return overEntries(frame, table, 0);
                }
                if (function.walk() == AbstractFunction.Walk.ITEMS && control instanceof Double zero && zero == 0) {
                    return overItems(frame, table, 0);
                }
            }
            return overResults(frame, iterator, subject, control);
        }

        private @Nullable Object overResults(
                Frame frame, @Nullable Object iterator, @Nullable Object subject, @Nullable Object control) {
            while (true) {
                Object results = Operators.callWithTwo(frame.at(site), iterator, subject, control);
                control = Values.first(results);
                if (control == null) {
                    return null;
                }
                declare(frame, 0, control);
                for (int i = 1; i < variables.length; i++) {
                    declare(frame, i, results instanceof Object[] several ? Values.at(several, i) : null);
                }
                Object outcome = body.run(frame);
                if (outcome != null) {
                    Object last = control;
                    return leave(frame, outcome, () -> overResults(frame, iterator, subject, last));
                }
            }
        }

        private @Nullable Object overEntries(Frame frame, LuaTable table, int previous) {
            for (int at = table.nextPosition(previous); at > 0; at = table.nextPosition(at)) {
                Object outcome = turn(frame, table.keyAtPosition(at), table.valueAtPosition(at));
                if (outcome != null) {
                    int last = at;
                    return leave(frame, outcome, () -> overEntries(frame, table, last));
                }
            }
            return null;
        }

        private @Nullable Object overItems(Frame frame, LuaTable table, int previous) {
            for (int index = previous + 1; ; index++) {
                Object item = table.get(index);
                if (item == null) {
                    return null;
                }
                Object outcome = turn(frame, Values.integer(index), item);
                if (outcome != null) {
                    int last = index;
                    return leave(frame, outcome, () -> overItems(frame, table, last));
                }
            }
        }

        private @Nullable Object turn(Frame frame, Object key, Object value) {
            frame.loop(site);
            declare(frame, 0, key);
            if (variables.length > 1) {
                declare(frame, 1, value);
            }
            return body.run(frame);
        }

        private void declare(Frame frame, int index, @Nullable Object value) {
            Place variable = variables[index];
            if (variable.valueSlot >= 0) {
                frame.slots[variable.valueSlot] = value;
            } else {
                variable.declare(frame, value);
            }
        }
    }
}
