package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.internal.runtime.Coroutine;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Nodes for the statements other than loops. */
public final class Statements {
    private Statements() {}

    public static Stat sequence(List<Stat> statements) {
        return statements.size() == 1 ? statements.get(0) : new Block(statements.toArray(new Stat[0]));
    }

    public static final class Block extends Stat {
        public final Stat[] statements;

        public Block(Stat[] statements) {
            this.statements = statements;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            return runFrom(frame, 0);
        }

        private @Nullable Object runFrom(Frame frame, int next) {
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
        public void leave(Frame frame, Object outcome, int next) {
            if (outcome == SUSPENDED && next < statements.length) {
                Coroutine.then(frame, later -> later == null ? runFrom(frame, next) : later);
            }
        }
    }

    public static final class If extends Stat {
        public final Expr[] conditions;
        /** One more than there are conditions if there is an else. */
        public final Stat[] branches;

        public If(Expr[] conditions, Stat[] branches) {
            this.conditions = conditions;
            this.branches = branches;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            int chosen = 0;
            while (chosen < conditions.length && !conditions[chosen].test(frame)) {
                chosen++;
            }
            return chosen < branches.length ? branches[chosen].run(frame) : null;
        }
    }

    public static final class Break extends Stat {
        @Override
        public Object run(Frame frame) {
            return BREAK;
        }
    }

    public static final class Invoke extends Stat {
        public final Call call;

        public Invoke(Call call) {
            this.call = call;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            call.invoke(frame, false);
            return null;
        }
    }

    public static final class ReturnOne extends Stat {
        public final Expr value;

        public ReturnOne(Expr value) {
            this.value = value;
        }

        @Override
        public Object run(Frame frame) {
            return returned(value.value(frame));
        }
    }

    public static final class ReturnList extends Stat {
        public final Expr[] values;
        private final boolean open;

        public ReturnList(Expr[] values) {
            this.values = values;
            this.open = Expr.endsOpen(values);
        }

        @Override
        public Object run(Frame frame) {
            return Expr.evaluateAll(frame, values, open, 0);
        }
    }

    public static final class TailCall extends Stat {
        public final Call call;

        public TailCall(Call call) {
            this.call = call;
        }

        @Override
        public Object run(Frame frame) {
            return returned(call.invoke(frame, true));
        }
    }

    public static final class SetLocal extends Stat {
        public final int slot;
        public final Expr value;

        public SetLocal(int slot, Expr value) {
            this.slot = slot;
            this.value = value;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            frame.slots[slot] = value.value(frame);
            return null;
        }
    }

    public static final class SetNumber extends Stat {
        public final int slot;
        public final Expr value;

        public SetNumber(int slot, Expr value) {
            this.slot = slot;
            this.value = value;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            frame.numbers[slot] = value.number(frame);
            return null;
        }
    }

    public static final class Assign extends Stat {
        public final Place target;
        public final Expr value;

        public Assign(Place target, Expr value) {
            this.target = target;
            this.value = value;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            target.assignFrom(frame, value);
            return null;
        }
    }

    public static final class Declare extends Stat {
        public final Place[] targets;
        public final Expr[] sources;
        private final boolean open;

        public Declare(Place[] targets, Expr[] sources) {
            this.targets = targets;
            this.sources = sources;
            this.open = Expr.endsOpen(sources);
        }

        @Override
        public @Nullable Object run(Frame frame) {
            @Nullable Object[] values = Expr.evaluateAll(frame, sources, open, 0);
            for (int i = 0; i < targets.length; i++) {
                targets[i].declare(frame, Values.at(values, i));
            }
            return null;
        }
    }

    public static final class AssignList extends Stat {
        public final Place[] targets;
        public final Expr[] sources;
        private final boolean open;

        public AssignList(Place[] targets, Expr[] sources) {
            this.targets = targets;
            this.sources = sources;
            this.open = Expr.endsOpen(sources);
        }

        @Override
        public @Nullable Object run(Frame frame) {
            @Nullable Object[] locations = new Object[targets.length];
            for (int i = 0; i < targets.length; i++) {
                locations[i] = targets[i].locate(frame);
            }
            @Nullable Object[] values = Expr.evaluateAll(frame, sources, open, 0);
            for (int i = targets.length - 1; i >= 0; i--) {
                targets[i].assign(frame, locations[i], Values.at(values, i));
            }
            return null;
        }
    }
}
