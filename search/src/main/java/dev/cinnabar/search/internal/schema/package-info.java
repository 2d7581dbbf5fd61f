/** The definition of an index: which keys it covers, and which of their fields. */
@NullMarked
package dev.cinnabar.search.internal.schema;

import org.jspecify.annotations.NullMarked;
