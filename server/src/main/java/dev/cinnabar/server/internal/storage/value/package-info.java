/**
 * The collection types. Each is packed in its key's entry while small, and becomes a large value for good after.
 *
 * <p>The forms of each type:
 *
 * <ul>
 *   <li>Hash: Fields and values in order of arrival; with long values, up to 32 fields and 4 kB. When large, a table
 *   <li>Set: Sorted integers, or members in order of arrival. When large, a table
 *   <li>Sorted set: Members and scores in order. When large, a table, and a counted B+ tree of 64-way nodes over its entries
 *   <li>List: Up to 2 kB of elements. When large, a ring of chunks of 1 to 8 kB, by the length of the list
 *   <li>Array: Never packed. When large, a B+ tree of packed leaves, which a snapshot shares until they change
 * </ul>
 *
 * <p>An integer that is a score, a list's element or in a small set of integers takes the fewest bytes that hold it.
 */
@NullMarked
package dev.cinnabar.server.internal.storage.value;

import org.jspecify.annotations.NullMarked;
