/**
 * Adds commands and data types to a server. Start with {@link dev.cinnabar.server.extension.Extension}.
 *
 * <p>The server runs one command at a time, and calls an extension only while it holds its engine's lock, though not always on
 * the same thread. An extension's data therefore needs no lock of its own, and its methods must be quick. Unless a method says
 * otherwise, it may be used only during such a call.
 */
@NullMarked
package dev.cinnabar.server.extension;

import org.jspecify.annotations.NullMarked;
