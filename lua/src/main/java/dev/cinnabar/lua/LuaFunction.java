package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** A Lua function: compiled code, a library function or a {@link HostFunction}. */
public abstract class LuaFunction {
    LuaFunction() {}

    /** Makes a host function into a Lua value. */
    public static LuaFunction of(HostFunction body) {
        return new LuaFunction() {
            @Override
            @Nullable
            Object call(LuaFrame frame, @Nullable Object[] args) {
                return body.call(frame, args);
            }
        };
    }

    /** An estimate of the memory that the compiled chunk of this function takes; 0 if it is not written in Lua. */
    public long chunkBytes() {
        return this instanceof Closure closure ? closure.code.chunk.estimatedBytes : 0;
    }

    /** Returns one value, or an {@code Object[]} of any number of them. Nobody changes that array or {@code args}. */
    abstract @Nullable Object call(LuaFrame frame, @Nullable Object[] args);

    /** A call by the host. */
    @Nullable
    Object start(LuaFrame bottom, @Nullable Object[] args) {
        return call(bottom, args);
    }
}
