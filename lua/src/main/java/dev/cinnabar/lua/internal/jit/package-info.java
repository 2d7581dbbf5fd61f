/** Turns trees that have run long into JVM classes. */
@NullMarked
package dev.cinnabar.lua.internal.jit;

import org.jspecify.annotations.NullMarked;
