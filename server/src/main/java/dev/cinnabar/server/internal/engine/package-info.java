/**
 * Runs commands, on one thread at a time. It sees arguments, sessions and reply writers, never a socket.
 * Optional features attach through hooks that cost nothing while they are off.
 */
@NullMarked
package dev.cinnabar.server.internal.engine;

import org.jspecify.annotations.NullMarked;
