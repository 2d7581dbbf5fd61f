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
        int count = Math.min(args.length, code.parameterCount());
        @Nullable Object[] slots = code.newSlots(count > 0 ? args[0] : null, count > 1 ? args[1] : null);
        for (int i = 2; i < count; i++) {
            slots[i] = args[i];
        }
        LuaFrame frame = new LuaFrame(caller, this, slots);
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
