/** The record of every change, as deterministic commands, that feeds the append-only file and replicas. */
@NullMarked
package dev.cinnabar.server.internal.storage.journal;

import org.jspecify.annotations.NullMarked;
