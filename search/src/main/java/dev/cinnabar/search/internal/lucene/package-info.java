/** One index's documents in Lucene: writing them on a worker, and reading them as of one moment. */
@NullMarked
package dev.cinnabar.search.internal.lucene;

import org.jspecify.annotations.NullMarked;
