/** Counters, ids, unique visitors and check-ins. */
@NullMarked
package dev.cinnabar.toolkit.counter;

import org.jspecify.annotations.NullMarked;
