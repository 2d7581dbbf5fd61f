/**
 * What recipes are built on, starting at {@link dev.cinnabar.toolkit.internal.Redis}. Not for applications: it may
 * change in any release.
 *
 * <p>Lettuce supplies single connections, with its reconnection turned off because that resends unanswered commands.
 * A {@code Call} goes from the {@code Router} to a node's {@code Connection}, which keeps one {@code Link} (a socket)
 * open. {@code Discovery} keeps the router's {@code Layout} current.
 */
@NullMarked
package dev.cinnabar.toolkit.internal;

import org.jspecify.annotations.NullMarked;
