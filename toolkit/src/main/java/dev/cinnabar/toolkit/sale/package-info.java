/**
 * Flash sales whose stock is checked and taken in one atomic step.
 *
 * <p>The key {@code sale:{<name>}} holds the offers. {@code :taken} and {@code :bought} count units by item and by
 * buyer, {@code :reservations} holds JSON by id, {@code :unpaid} orders ids by expiry, and {@code :requests:<item>} has
 * a checksum of each winning request.
 */
@NullMarked
package dev.cinnabar.toolkit.sale;

import org.jspecify.annotations.NullMarked;
