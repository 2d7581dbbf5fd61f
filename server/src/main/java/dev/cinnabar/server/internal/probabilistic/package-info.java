/** Bloom and cuckoo filters, count-min sketches, top-k and t-digest. They know the server only as any extension does. */
@NullMarked
package dev.cinnabar.server.internal.probabilistic;

import org.jspecify.annotations.NullMarked;
