/** Shopping carts. */
@NullMarked
package dev.cinnabar.toolkit.cart;

import org.jspecify.annotations.NullMarked;
