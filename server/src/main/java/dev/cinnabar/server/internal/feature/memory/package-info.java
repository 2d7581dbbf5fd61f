/** Keeps the data within {@code maxmemory} and within the JVM's heap, by evicting keys or refusing writes. */
@NullMarked
package dev.cinnabar.server.internal.feature.memory;

import org.jspecify.annotations.NullMarked;
