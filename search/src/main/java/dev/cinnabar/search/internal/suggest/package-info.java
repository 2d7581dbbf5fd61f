/** The type of key that FT.SUGADD fills. */
@NullMarked
package dev.cinnabar.search.internal.suggest;

import org.jspecify.annotations.NullMarked;
