/** A small shop on the Cinnabar starter. Nothing here depends on the live panel in {@code lab}. */
@NullMarked
package dev.cinnabar.shop;

import org.jspecify.annotations.NullMarked;
