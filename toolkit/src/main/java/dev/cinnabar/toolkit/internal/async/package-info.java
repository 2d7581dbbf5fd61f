/** A client's threads, and operations that are written once and run with or without blocking. */
@NullMarked
package dev.cinnabar.toolkit.internal.async;

import org.jspecify.annotations.NullMarked;
