/**
 * The data: packed tables, the databases built on them, and the single path that every write takes.
 *
 * <p>A {@code Table} is two things:
 *
 * <ul>
 *   <li>An arena of byte-array pages, which start at 256 bytes and grow to 1 MB. Freed blocks are reused by size class.
 *       When a fifth of the space is waste, the emptiest pages are evacuated in steps. A string over 127 kB has an
 *       array of its own, which RENAME, MOVE and EXPIRE leave where it is. Such arrays, list chunks and stream nodes
 *       are reused once freed. So a cache that keeps replacing its values, or a capped queue, leaves the collector
 *       little to do.
 *   <li>An index of 8-byte slots, each 28 bits of hash, a bit for "has a deadline" and a 35-bit reference. Slots are
 *       sorted by hash within segments of 4,096. A full segment and three neighbours are spread over five, so growth
 *       makes no long pause and no garbage, and leaves the index about 78% full at every size. A SCAN cursor is a hash.
 * </ul>
 *
 * <p>Beside its name and value, a key takes these bytes:
 *
 * <ul>
 *   <li>Tag and two lengths: 3, or 10 if either length is over 254
 *   <li>LRU or LFU record: 3
 *   <li>Expiry time, if any: 6
 *   <li>Share of the index: about 10
 * </ul>
 *
 * <p>Pages are on the heap, not in direct buffers. Arguments, stored values and replies then share one representation,
 * the JVM's array intrinsics apply to all three, and a closed server's memory needs no cleaner. The hash is seeded per
 * process and mixed per table, in a way that can be undone, so that set algebra matches two tables by their indexes.
 *
 * <p>Ten times a second, the segments whose earliest deadline is due are swept for half a millisecond. While more than
 * one key in 16 has expired, the sweep goes on between requests. Under {@code -ea}, a write that skips
 * {@code requireRoom}, a change before {@code edit()} and a handle used after its command fail at once.
 */
@NullMarked
package dev.cinnabar.server.internal.storage.store;

import org.jspecify.annotations.NullMarked;
