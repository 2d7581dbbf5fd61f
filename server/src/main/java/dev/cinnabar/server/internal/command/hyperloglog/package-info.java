/** HyperLogLog counters, stored as strings in the format that Redis and Valkey use. */
@NullMarked
package dev.cinnabar.server.internal.command.hyperloglog;

import org.jspecify.annotations.NullMarked;
