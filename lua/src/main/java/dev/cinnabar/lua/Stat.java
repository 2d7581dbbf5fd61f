package dev.cinnabar.lua;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A compiled statement. */
abstract class Stat {
    static final Object BREAK = new Object();
    /** A yield is under way; see {@link Coroutine}. */
    static final Object SUSPENDED = new Object();

    private static final @Nullable Object[] NIL_RESULT = {null};

    /** Returns null to go on, {@link #BREAK}, {@link #SUSPENDED}, the frame of a tail call, or else the function's results. */
    abstract @Nullable Object run(LuaFrame frame);

    static Stat sequence(List<Stat> statements) {
        return statements.size() == 1 ? statements.get(0) : new Block(statements.toArray(new Stat[0]));
    }

    static Object returned(@Nullable Object results) {
        return results == null ? NIL_RESULT : results;
    }

    static final class Block extends Stat {
        final Stat[] statements;

        Block(Stat[] statements) {
            this.statements = statements;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            return runFrom(frame, 0);
        }

        private @Nullable Object runFrom(LuaFrame frame, int next) {
            while (next < statements.length) {
                Object outcome = statements[next++].run(frame);
                if (outcome != null) {
                    leave(frame, outcome, next);
                    return outcome;
                }
            }
            return null;
        }

        /** Called when an outcome keeps the statements from {@code next} on from running, which after a yield are still due. */
        void leave(LuaFrame frame, Object outcome, int next) {
            if (outcome == SUSPENDED && next < statements.length) {
                Coroutine.then(frame, later -> later == null ? runFrom(frame, next) : later);
            }
        }
    }

    static final class If extends Stat {
        final Expr[] conditions;
        /** One more than there are conditions if there is an else. */
        final Stat[] branches;

        If(Expr[] conditions, Stat[] branches) {
            this.conditions = conditions;
            this.branches = branches;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            int chosen = 0;
            while (chosen < conditions.length && !conditions[chosen].test(frame)) {
                chosen++;
            }
            return chosen < branches.length ? branches[chosen].run(frame) : null;
        }
    }

    static final class Break extends Stat {
        @Override
        Object run(LuaFrame frame) {
            return BREAK;
        }
    }

    static final class Invoke extends Stat {
        final Call call;

        Invoke(Call call) {
            this.call = call;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            call.invoke(frame, false);
            return null;
        }
    }

    static final class ReturnOne extends Stat {
        final Expr value;

        ReturnOne(Expr value) {
            this.value = value;
        }

        @Override
        Object run(LuaFrame frame) {
            return returned(value.value(frame));
        }
    }

    static final class ReturnList extends Stat {
        final Expr[] values;
        private final boolean open;

        ReturnList(Expr[] values) {
            this.values = values;
            this.open = Expr.endsOpen(values);
        }

        @Override
        Object run(LuaFrame frame) {
            return Expr.evaluateAll(frame, values, open, 0);
        }
    }

    static final class TailCall extends Stat {
        final Call call;

        TailCall(Call call) {
            this.call = call;
        }

        @Override
        Object run(LuaFrame frame) {
            return returned(call.invoke(frame, true));
        }
    }

    static final class SetLocal extends Stat {
        final int slot;
        final Expr value;

        SetLocal(int slot, Expr value) {
            this.slot = slot;
            this.value = value;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            frame.slots[slot] = value.value(frame);
            return null;
        }
    }

    static final class SetNumber extends Stat {
        final int slot;
        final Expr value;

        SetNumber(int slot, Expr value) {
            this.slot = slot;
            this.value = value;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            frame.numbers[slot] = value.number(frame);
            return null;
        }
    }

    static final class Assign extends Stat {
        final Place target;
        final Expr value;

        Assign(Place target, Expr value) {
            this.target = target;
            this.value = value;
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            target.assignFrom(frame, value);
            return null;
        }
    }

    static final class Declare extends Stat {
        final Place[] targets;
        final Expr[] sources;
        private final boolean open;

        Declare(Place[] targets, Expr[] sources) {
            this.targets = targets;
            this.sources = sources;
            this.open = Expr.endsOpen(sources);
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            @Nullable Object[] values = Expr.evaluateAll(frame, sources, open, 0);
            for (int i = 0; i < targets.length; i++) {
                targets[i].declare(frame, LuaValues.at(values, i));
            }
            return null;
        }
    }

    static final class AssignList extends Stat {
        final Place[] targets;
        final Expr[] sources;
        private final boolean open;

        AssignList(Place[] targets, Expr[] sources) {
            this.targets = targets;
            this.sources = sources;
            this.open = Expr.endsOpen(sources);
        }

        @Override
        @Nullable
        Object run(LuaFrame frame) {
            @Nullable Object[] locations = new Object[targets.length];
            for (int i = 0; i < targets.length; i++) {
                locations[i] = targets[i].locate(frame);
            }
            @Nullable Object[] values = Expr.evaluateAll(frame, sources, open, 0);
            for (int i = targets.length - 1; i >= 0; i--) {
                targets[i].assign(frame, locations[i], LuaValues.at(values, i));
            }
            return null;
        }
    }
}
