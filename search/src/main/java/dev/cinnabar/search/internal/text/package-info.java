/** Words: splitting, stemming, matching and highlighting them. */
@NullMarked
package dev.cinnabar.search.internal.text;

import org.jspecify.annotations.NullMarked;
