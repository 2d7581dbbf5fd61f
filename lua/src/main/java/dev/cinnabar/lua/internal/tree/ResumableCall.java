package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Coroutine;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Prototype;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/**
 * A call that a coroutine makes with nothing but Lua functions between itself and its resume. Only such a call can
 * yield, and its result is then {@link Stat#SUSPENDED}.
 */
public final class ResumableCall extends Call {
    public ResumableCall(Expr head, Indexing.@Nullable Field method, Expr[] args, Site site) {
        super(head, method, args, site);
    }

    @Override
    Prototype codeOf(Frame frame, Closure closure) {
        return closure.code.resumable(frame.state);
    }

    @Override
    public Object finish(Frame callee, @Nullable Object outcome) {
        return Coroutine.finishResumable(callee, outcome);
    }

    @Override
    @Nullable
    Object callOther(Frame frame, @Nullable Object callee, @Nullable Object[] values) {
        if (callee == Coroutine.YIELD) {
            return Coroutine.suspend(frame, values);
        }
        if (!(callee instanceof AbstractFunction)
                && Metamethod.CALL.of(frame, callee) instanceof AbstractFunction handler) {
            return complete(begin(frame, handler, Values.prepend(callee, values), false));
        }
        return super.callOther(frame, callee, values);
    }

    /** Makes the call, and keeps all its results in a slot. */
    public static final class Step extends Stat {
        public final Call call;
        private final int slot;

        public Step(Call call, int slot) {
            this.call = call;
            this.slot = slot;
        }

        @Override
        public @Nullable Object run(Frame frame) {
            return keep(frame, call.invoke(frame, false));
        }

        public @Nullable Object keep(Frame frame, @Nullable Object results) {
            if (results == SUSPENDED) {
                return Coroutine.then(frame, later -> keep(frame, later));
            }
            frame.slots[slot] = results;
            return null;
        }
    }

    /** What a {@link Step} kept. */
    public static final class Results extends Expr {
        private final int slot;

        public Results(int slot) {
            this.slot = slot;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return Values.first(results(frame));
        }

        @Override
        public @Nullable Object results(Frame frame) {
            return frame.slots[slot];
        }

        @Override
        public boolean isOpen() {
            return true;
        }
    }
}
