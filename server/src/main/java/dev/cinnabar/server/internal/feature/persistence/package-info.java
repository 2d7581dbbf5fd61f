/** The files in a server's folder: the RDB file and the append-only log, and how they are written and loaded. */
@NullMarked
package dev.cinnabar.server.internal.feature.persistence;

import org.jspecify.annotations.NullMarked;
