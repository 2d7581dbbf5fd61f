/** A cache in two levels, with a stated bound on how long a value can be stale after a write. */
@NullMarked
package dev.cinnabar.toolkit.cache;

import org.jspecify.annotations.NullMarked;
