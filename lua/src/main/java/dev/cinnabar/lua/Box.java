package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** A local variable that a closure shares and that is assigned to. Other captured variables are simply copied. */
final class Box {
    @Nullable
    Object value;

    Box(@Nullable Object value) {
        this.value = value;
    }
}
