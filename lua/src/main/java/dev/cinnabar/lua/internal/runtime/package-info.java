/** What running code works on: frames, functions, tables, coroutines, operators and the memory limit. */
@NullMarked
package dev.cinnabar.lua.internal.runtime;

import org.jspecify.annotations.NullMarked;
