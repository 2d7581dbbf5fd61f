/** Byte strings, and the text formats that every layer shares: numbers, globs and quoted words. */
@NullMarked
package dev.cinnabar.server.internal.bytes;

import org.jspecify.annotations.NullMarked;
