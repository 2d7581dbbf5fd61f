/**
 * Takes calls to the right server, at most once and within their deadlines.
 *
 * <p>A {@code Call} goes from the {@code Router} to a node's {@code Connection}, which keeps one {@code Link} open. The
 * link's {@code Multiplexer} shares its socket among threads. {@code Discovery} keeps the router's {@code SlotMap} current.
 */
@NullMarked
package dev.cinnabar.toolkit.internal.connection;

import org.jspecify.annotations.NullMarked;
