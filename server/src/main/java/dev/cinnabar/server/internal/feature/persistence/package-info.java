/**
 * The files in a server's folder: the RDB file and the append-only log, and how they are written and loaded.
 *
 * <p>Besides a superseded RDB file, these are set aside: a converted log of Redis 6, a log that is off when a save
 * outdates it, and an RDB file copied in while the server runs. Writes that Valkey or Redis append to a log have no
 * checksum, and are not checked. A module's own settings in a file are ignored with a warning. For a log or another
 * server's file, the {@code -Xmx} that a refused start names is an estimate.
 *
 * <p>{@code CONFIG SET appendonly yes} is answered once the log holds all the data. Other clients are served meanwhile.
 *
 * <p>If the disk falls behind a snapshot by 16 MB, or by 1/32 of the data if that is more, writes wait for it.
 * {@code current_cow_size} in {@code INFO} shows what is buffered. A write to a string of 2 MB or more pauses if the
 * snapshot has not yet saved that string.
 */
@NullMarked
package dev.cinnabar.server.internal.feature.persistence;

import org.jspecify.annotations.NullMarked;
