/**
 * Keeps the data within {@code maxmemory} and within the JVM's heap, by evicting keys or refusing writes.
 *
 * <p>Each choice of a key to evict samples {@code maxmemory-samples} keys. A write waits for eviction at most 50 µs
 * times {@code maxmemory-eviction-tenacity}, and the rest happens between requests.
 *
 * <p>Deleted strings and small collections leave room that is reused. Long lists, streams and large collections leave
 * garbage.
 *
 * <ul>
 *   <li>A server that runs alone starts a collection when that garbage passes 96 MB and half of the live data, or when
 *       the data has shrunk by as much. The heap then shrinks, usually within seconds. Heavy writes can add some
 *       hundreds of megabytes meanwhile, which may stay until later writes; {@code -Xmx} bounds them.
 *   <li>An embedded server never forces a collection, even for {@code MEMORY PURGE}. In a nearly full heap it checks
 *       that a large value fits before it allocates it.
 * </ul>
 */
@NullMarked
package dev.cinnabar.server.internal.feature.memory;

import org.jspecify.annotations.NullMarked;
