/** Byte strings, and the text formats that every layer shares: numbers, globs and quoted words. */
@NullMarked
package dev.cinnabar.server.internal.base.bytes;

import org.jspecify.annotations.NullMarked;
