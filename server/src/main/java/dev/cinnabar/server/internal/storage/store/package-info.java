/** The data: packed tables, the databases built on them, and the single path that every write takes. */
@NullMarked
package dev.cinnabar.server.internal.storage.store;

import org.jspecify.annotations.NullMarked;
