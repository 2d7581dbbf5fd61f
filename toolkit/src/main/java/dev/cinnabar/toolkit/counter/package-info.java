/**
 * Counters, ids, unique visitors and check-ins.
 *
 * <p>The stored keys, each with its type and content:
 *
 * <ul>
 *   <li>{@code counter:{<name>|<id>}}: string; the sum
 *   <li>{@code write-behind:{<name>}}, {@code :batch}, {@code :number}: hash, hash, string; pending amounts, the
 *       current batch, and the last batch's number
 *   <li>{@code write-behind:{<name>}:set-aside}: hash; refused amounts by id.
 *   <li>{@code ids:{<name>}}: string; the last claimed microsecond since 2025. An id is that number followed by 12
 *       bits.
 *   <li>{@code visitors:{<name>}:day:<date>}: HyperLogLog; the day's visitors
 *   <li>{@code check-in:{<name>|<user>}:year:<year>}: bitmap; bit 0 is 1 January
 *   <li>{@code <key>:request:<id>}: string; a request's first result, for an hour
 * </ul>
 */
@NullMarked
package dev.cinnabar.toolkit.counter;

import org.jspecify.annotations.NullMarked;
