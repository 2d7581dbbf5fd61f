package dev.cinnabar.lua;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A function written in Lua. */
final class Closure extends LuaFunction {
    final Prototype code;
    final @Nullable Object[] upvalues;
    LuaTable environment;

    Closure(Prototype code, @Nullable Object[] upvalues, LuaTable environment) {
        this.code = code;
        this.upvalues = upvalues;
        this.environment = environment;
    }

    @Override
    @Nullable
    Object call(LuaFrame frame, @Nullable Object[] args) {
        return run(enter(frame, args), code);
    }

    LuaFrame enter(LuaFrame caller, @Nullable Object[] args) {
        LuaFrame frame = new LuaFrame(caller, this);
        int count = Math.min(args.length, code.parameterCount());
        for (int i = 0; i < count; i++) {
            frame.slots[i] = args[i];
        }
        if (code.vararg() && args.length > count) {
            caller.allocate(Memory.SLOT * args.length);
            frame.varargs = count == 0 ? args : LuaValues.skip(args, count);
        }
        return frame;
    }

    /** Runs a frame whose parameters are set, and then the frames that tail calls put in its place. */
    static @Nullable Object run(LuaFrame frame, Prototype code) {
        Object result = code.body().run(frame);
        while (result instanceof LuaFrame next) {
            result = Objects.requireNonNull(next.closure).code.body().run(next);
        }
        return result == null ? LuaValues.NONE : result;
    }
}
