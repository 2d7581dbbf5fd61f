package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** An expression that can be assigned to. */
abstract class Place extends Expr {
    /** The table and key, which a multiple assignment evaluates before its right side; null for a variable. */
    @Nullable
    Object locate(LuaFrame frame) {
        return null;
    }

    abstract void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value);

    void assignFrom(LuaFrame frame, Expr source) {
        assign(frame, null, source.value(frame));
    }

    /** Starts a new life of a local variable. */
    void declare(LuaFrame frame, @Nullable Object value) {
        assign(frame, null, value);
    }
}
