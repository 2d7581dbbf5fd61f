/** Turns a syntax tree into a tree of nodes. */
@NullMarked
package dev.cinnabar.lua.internal.compiler;

import org.jspecify.annotations.NullMarked;
