/** Streams and their consumer groups. */
@NullMarked
package dev.cinnabar.server.internal.command.stream;

import org.jspecify.annotations.NullMarked;
