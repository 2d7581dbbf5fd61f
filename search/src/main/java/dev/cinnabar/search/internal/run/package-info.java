/** Carrying a query from the engine to a worker and back. */
@NullMarked
package dev.cinnabar.search.internal.run;

import org.jspecify.annotations.NullMarked;
