package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** Java code that scripts can call. */
@FunctionalInterface
public interface HostFunction {
    /**
     * Runs the function. To fail, throw what {@link LuaFrame#error} or {@link LuaFrame#raise} returns.
     *
     * @param caller the calling function, valid until this call returns
     * @param args the arguments, which must not be changed
     * @return one Lua value, or an {@code Object[]} of several, or {@link LuaValues#noValues()}
     */
    @Nullable
    Object call(LuaFrame caller, @Nullable Object[] args);
}
