/** Strings seen as arrays of bits. */
@NullMarked
package dev.cinnabar.server.internal.command.bitmap;

import org.jspecify.annotations.NullMarked;
