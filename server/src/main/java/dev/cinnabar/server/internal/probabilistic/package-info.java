/**
 * Bloom and cuckoo filters, count-min sketches, top-k and t-digest. They know the server only as any extension does.
 *
 * <p>The log and the replicas get a new filter with all its properties, so their own settings do not matter.
 */
@NullMarked
package dev.cinnabar.server.internal.probabilistic;

import org.jspecify.annotations.NullMarked;
