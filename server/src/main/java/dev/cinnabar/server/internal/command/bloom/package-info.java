/** Scalable Bloom filters, with the commands of valkey-bloom. */
@NullMarked
package dev.cinnabar.server.internal.command.bloom;

import org.jspecify.annotations.NullMarked;
