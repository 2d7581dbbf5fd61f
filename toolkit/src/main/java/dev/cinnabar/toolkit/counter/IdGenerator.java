package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Instant;

/**
 * Makes positive 64-bit ids that are unique under one name, and ordered across instances to within a second. An id is a
 * microsecond of the server's clock that this generator has claimed, and then 12 bits that it counts through by itself.
 * Keep the generator: its own ids always rise.
 *
 * <p>A generator calls Redis once for 4,096 ids, or once a second. After an asynchronous failover, ids repeat only if
 * the new primary's clock is behind, and a generator then asks at a microsecond that the old primary had given out.
 */
public interface IdGenerator {
    /** For the toolkit itself: applications call {@code Cinnabar.ids}. */
    static IdGenerator of(Redis client, String name) {
        return new RedisIdGenerator(client, name);
    }

    /** When an id was made, to within a second. */
    static Instant timeOf(long id) {
        return RedisIdGenerator.EPOCH.plusMillis((id >> RedisIdGenerator.LOCAL_BITS) / 1000);
    }

    long next();
}
