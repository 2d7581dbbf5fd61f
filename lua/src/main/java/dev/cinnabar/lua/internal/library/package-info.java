/** Lua's standard libraries, and cjson, cmsgpack, struct and bit. */
@NullMarked
package dev.cinnabar.lua.internal.library;

import org.jspecify.annotations.NullMarked;
