/** Streams and their consumer groups. */
@NullMarked
package dev.cinnabar.server.internal.stream;

import org.jspecify.annotations.NullMarked;
