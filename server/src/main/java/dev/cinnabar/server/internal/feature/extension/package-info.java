/** Runs extensions: the engine's side of {@code dev.cinnabar.server.extension}. */
@NullMarked
package dev.cinnabar.server.internal.feature.extension;

import org.jspecify.annotations.NullMarked;
