/** What a client shows to meters, tracers and the console. */
@NullMarked
package dev.cinnabar.toolkit.internal.metrics;

import org.jspecify.annotations.NullMarked;
