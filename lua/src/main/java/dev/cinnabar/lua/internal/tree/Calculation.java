package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.internal.runtime.Frame;
import org.jspecify.annotations.Nullable;

/** An expression whose result is nearly always a number, and is boxed only when asked for as a value. */
abstract class Calculation extends Expr {
    @Override
    public abstract double evaluateNumber(Frame frame);

    @Override
    public final @Nullable Object evaluate(Frame frame) {
        return frame.rebox(evaluateNumber(frame));
    }

    @Override
    public final boolean isUnboxed() {
        return true;
    }
}
