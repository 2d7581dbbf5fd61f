/** A Redis- and Valkey-compatible server that runs inside a test or an application. Start at {@link dev.cinnabar.server.CinnabarServer}. */
@NullMarked
package dev.cinnabar.server;

import org.jspecify.annotations.NullMarked;
