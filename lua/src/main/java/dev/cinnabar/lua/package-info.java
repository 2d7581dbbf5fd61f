/** A sandboxed Lua 5.1 that behaves like the one in Valkey. Start with {@link dev.cinnabar.lua.LuaState}. */
@NullMarked
package dev.cinnabar.lua;

import org.jspecify.annotations.NullMarked;
