/** Typed publish and subscribe. */
@NullMarked
package dev.cinnabar.toolkit.topic;

import org.jspecify.annotations.NullMarked;
