/** Deadlines on the fields of hashes. */
@NullMarked
package dev.cinnabar.server.internal.command.fieldexpiry;

import org.jspecify.annotations.NullMarked;
