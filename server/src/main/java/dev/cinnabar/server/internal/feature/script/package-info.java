/** Lua scripts and functions. No class of the interpreter loads before the first script. */
@NullMarked
package dev.cinnabar.server.internal.feature.script;

import org.jspecify.annotations.NullMarked;
