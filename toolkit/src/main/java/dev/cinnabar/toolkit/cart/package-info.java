/**
 * Shopping carts.
 *
 * <p>The key {@code cart:{<name>|<owner>}} is a hash of quantities by item. A string that ends in {@code :request:<id>}
 * holds a request's first result for an hour.
 */
@NullMarked
package dev.cinnabar.toolkit.cart;

import org.jspecify.annotations.NullMarked;
