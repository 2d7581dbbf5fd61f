/** Parses source text into a syntax tree. */
@NullMarked
package dev.cinnabar.lua.internal.syntax;

import org.jspecify.annotations.NullMarked;
