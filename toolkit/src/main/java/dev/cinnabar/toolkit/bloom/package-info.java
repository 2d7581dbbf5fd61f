/** A Bloom filter on plain Redis that never rejects an id it was given. */
@NullMarked
package dev.cinnabar.toolkit.bloom;

import org.jspecify.annotations.NullMarked;
