/** Finding and ranking the documents that match a query, in a view of an index. */
@NullMarked
package dev.cinnabar.search.internal.match;

import org.jspecify.annotations.NullMarked;
