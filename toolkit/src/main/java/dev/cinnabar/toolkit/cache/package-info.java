/**
 * A cache in two levels, with a stated bound on how long a value can be stale after a write.
 *
 * <p>A hit in Redis is one {@code MGET}, and a put is one round trip. All keys expire. A cache with one entry takes
 * three keys and under 20 kB of heap. The class {@code RedisLevel} describes the keys, and {@code Stored} an entry's
 * bytes.
 */
@NullMarked
package dev.cinnabar.toolkit.cache;

import org.jspecify.annotations.NullMarked;
