/** The nodes that a function is compiled to. Each node runs itself. */
@NullMarked
package dev.cinnabar.lua.internal.tree;

import org.jspecify.annotations.NullMarked;
