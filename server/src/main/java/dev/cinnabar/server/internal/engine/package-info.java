/**
 * Runs commands on the one thread that owns the data. It sees arguments, sessions and reply writers, never a socket.
 * Optional features attach through hooks that cost nothing while they are off.
 */
@NullMarked
package dev.cinnabar.server.internal.engine;

import org.jspecify.annotations.NullMarked;
