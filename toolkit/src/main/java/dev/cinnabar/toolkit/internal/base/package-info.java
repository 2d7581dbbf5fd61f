/** Checks of arguments, and other small parts that depend on nothing else of the toolkit. */
@NullMarked
package dev.cinnabar.toolkit.internal.base;

import org.jspecify.annotations.NullMarked;
