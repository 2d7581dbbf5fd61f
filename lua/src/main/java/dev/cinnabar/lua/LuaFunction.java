package dev.cinnabar.lua;

import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Frame;
import org.jspecify.annotations.Nullable;

/** A Lua function: compiled code, a library function or a {@link HostFunction}. */
public abstract class LuaFunction {
    /** Only the interpreter extends this class. A host uses {@link #of}. */
    protected LuaFunction() {}

    /** Makes a host function into a Lua value. */
    public static LuaFunction of(HostFunction body) {
        return new AbstractFunction() {
            @Override
            public @Nullable Object call(Frame frame, @Nullable Object[] args) {
                return body.call(frame, args);
            }
        };
    }

    /** An estimate of the memory that the compiled chunk of this function takes; 0 if it is not written in Lua. */
    public abstract long chunkBytes();
}
