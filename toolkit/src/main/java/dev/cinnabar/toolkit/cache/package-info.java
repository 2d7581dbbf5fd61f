/** A cache in two levels that is never stale after a write. */
@NullMarked
package dev.cinnabar.toolkit.cache;

import org.jspecify.annotations.NullMarked;
