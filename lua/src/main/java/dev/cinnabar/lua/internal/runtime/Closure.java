package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaTable;
import org.jspecify.annotations.Nullable;

/** A function written in Lua. */
public final class Closure extends AbstractFunction {
    public final Prototype code;
    public final @Nullable Object[] upvalues;
    public LuaTable environment;

    public Closure(Prototype code, @Nullable Object[] upvalues, LuaTable environment) {
        this.code = code;
        this.upvalues = upvalues;
        this.environment = environment;
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        Frame callee = enter(frame, code, args, false);
        return finish(callee.body().run(callee));
    }

    /** A frame for one form of this function's code. */
    public Frame enter(Frame caller, Prototype form, @Nullable Object[] args, boolean tail) {
        int count = Math.min(args.length, code.parameterCount);
        if (code.vararg) {
            caller.allocate(Memory.SLOT * args.length);
        }
        Frame frame = caller.enter(this, form, Values.at(args, 0), Values.at(args, 1), Values.at(args, 2), tail);
        for (int i = Frame.FEW_ARGUMENTS; i < count; i++) {
            frame.slots[i] = args[i];
        }
        if (code.vararg) {
            frame.varargs = count == 0 ? args : Values.skip(args, count);
        }
        return frame;
    }

    /** Turns the outcome of a body into results, by running the frames that tail calls put in its place. */
    public static Object finish(@Nullable Object outcome) {
        while (outcome instanceof Frame next) {
            outcome = next.body().run(next);
        }
        return outcome == null ? Values.NONE : outcome;
    }
}
