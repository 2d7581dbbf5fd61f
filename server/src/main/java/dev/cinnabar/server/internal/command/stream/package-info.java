/**
 * Streams and their consumer groups.
 *
 * <p>Automatic IDs, idle times and time-outs follow the server's clock. A consumer's idle times start again when the
 * log is replayed. Forgotten idempotent messages are freed by later idempotent additions.
 *
 * <p>With {@code aof-use-rdb-preamble no}, a stream that may have pending entries which have left it is rewritten as
 * one RESTORE.
 */
@NullMarked
package dev.cinnabar.server.internal.command.stream;

import org.jspecify.annotations.NullMarked;
