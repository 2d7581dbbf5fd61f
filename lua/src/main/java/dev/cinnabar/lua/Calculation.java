package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** An expression whose result is nearly always a number, and is boxed only when asked for as a value. */
abstract class Calculation extends Expr {
    @Override
    abstract double evaluateNumber(LuaFrame frame);

    @Override
    final @Nullable Object evaluate(LuaFrame frame) {
        return frame.rebox(evaluateNumber(frame));
    }

    @Override
    final boolean isUnboxed() {
        return true;
    }
}
