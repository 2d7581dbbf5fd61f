package dev.cinnabar.lua.internal.runtime;

import org.jspecify.annotations.Nullable;

/** A local variable that a closure shares and that is assigned to. Other captured variables are simply copied. */
public final class Box {
    public @Nullable Object value;

    public Box(@Nullable Object value) {
        this.value = value;
    }
}
