package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.internal.runtime.Frame;
import org.jspecify.annotations.Nullable;

/** An expression that can be assigned to. */
public abstract class Place extends Expr {
    /** The table and key, which a multiple assignment evaluates before its right side; null for a variable. */
    public @Nullable Object locate(Frame frame) {
        return null;
    }

    public abstract void assign(Frame frame, @Nullable Object location, @Nullable Object value);

    void assignFrom(Frame frame, Expr source) {
        assign(frame, null, source.value(frame));
    }

    /** Starts a new life of a local variable. */
    public void declare(Frame frame, @Nullable Object value) {
        assign(frame, null, value);
    }
}
