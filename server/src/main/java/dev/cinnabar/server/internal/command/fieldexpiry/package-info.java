/**
 * Deadlines on the fields of hashes.
 *
 * <p>COPY, RENAME, MOVE, DUMP and snapshots carry deadlines along. An expired field is removed, with an HDEL in the
 * log, in the background or sooner by:
 *
 * <ul>
 *   <li>any lookup of a hash of up to 128 fields;
 *   <li>HLEN, HGETALL, HKEYS, HVALS or HRANDFIELD on a larger one, which first remove some thousands of them;
 *   <li>a write to that field.
 * </ul>
 *
 * <p>A replica, or a server that is paused or in import mode, may not delete fields. While an expired field remains,
 * HRANDFIELD has to read the whole hash, and so does HLEN on a server that may delete them.
 *
 * <p>A hash with deadlines, or with a value over {@code hash-max-listpack-value}, stays compact up to 32 fields and 4
 * kB. In a larger one each deadline takes 8 bytes. {@code OBJECT ENCODING} calls both {@code hashtable}, as Valkey
 * does.
 */
@NullMarked
package dev.cinnabar.server.internal.command.fieldexpiry;

import org.jspecify.annotations.NullMarked;
