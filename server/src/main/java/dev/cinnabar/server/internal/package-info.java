/** Puts a server together from its layers. Nothing in this package or below it is public API. */
@NullMarked
package dev.cinnabar.server.internal;

import org.jspecify.annotations.NullMarked;
