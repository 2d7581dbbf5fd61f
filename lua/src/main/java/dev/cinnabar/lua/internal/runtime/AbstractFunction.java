package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaFunction;
import org.jspecify.annotations.Nullable;

/** A function as the interpreter calls it. */
public abstract class AbstractFunction extends LuaFunction {
    /** The iterators that a generic {@code for} need not call, as it can walk the table by itself. */
    public enum Walk {
        ENTRIES,
        ITEMS
    }

    /** Returns one value, or an {@code Object[]} of any number of them. Nobody changes that array or {@code args}. */
    public abstract @Nullable Object call(Frame frame, @Nullable Object[] args);

    /** How this function steps through a table, if it is the iterator of {@code pairs} or {@code ipairs}. */
    public @Nullable Walk walk() {
        return null;
    }

    @Override
    public long chunkBytes() {
        return this instanceof Closure closure ? closure.code.chunk.estimatedBytes : 0;
    }
}
