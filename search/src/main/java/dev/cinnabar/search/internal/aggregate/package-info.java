/** The steps of FT.AGGREGATE, which FT.HYBRID shares. */
@NullMarked
package dev.cinnabar.search.internal.aggregate;

import org.jspecify.annotations.NullMarked;
