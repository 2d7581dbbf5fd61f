/**
 * A Bloom filter on plain Redis that never rejects an id it was given.
 *
 * <p>The stored keys:
 *
 * <ul>
 *   <li>{@code bloom:{<name>}}: A 32-byte header with the primary's term, the state and the shape, then the bits. It
 *       does not expire.
 *   <li>{@code bloom:{<name>}:added}, {@code bloom:{<name>}:upload}: During a rebuild, the concurrent adds and the new
 *       bits
 * </ul>
 *
 * <p>An id sets the bits {@code (a + i * b) mod size}, where {@code a} and {@code b} are the top 46 bits of the first
 * two 8-byte words of its text's SHA-256.
 */
@NullMarked
package dev.cinnabar.toolkit.bloom;

import org.jspecify.annotations.NullMarked;
