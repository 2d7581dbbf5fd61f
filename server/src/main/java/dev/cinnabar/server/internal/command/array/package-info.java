/** Arrays: strings at any of 2^64 - 1 indexes, with gaps that cost nothing. */
@NullMarked
package dev.cinnabar.server.internal.command.array;

import org.jspecify.annotations.NullMarked;
