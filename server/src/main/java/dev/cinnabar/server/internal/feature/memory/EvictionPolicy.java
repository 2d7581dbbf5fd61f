package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.storage.store.AccessClock;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;

/** The values of {@code maxmemory-policy}. */
enum EvictionPolicy {
    VOLATILE_LRU(Order.LEAST_RECENT, true),
    VOLATILE_LFU(Order.LEAST_FREQUENT, true),
    VOLATILE_RANDOM(Order.RANDOM, true),
    VOLATILE_TTL(Order.SOONEST_TO_EXPIRE, true),
    ALLKEYS_LRU(Order.LEAST_RECENT, false),
    ALLKEYS_LFU(Order.LEAST_FREQUENT, false),
    ALLKEYS_RANDOM(Order.RANDOM, false),
    NOEVICTION(Order.NONE, false);

    enum Order {
        LEAST_RECENT,
        LEAST_FREQUENT,
        SOONEST_TO_EXPIRE,
        RANDOM,
        NONE
    }

    final Order order;
    final boolean onlyExpiring;

    EvictionPolicy(Order order, boolean onlyExpiring) {
        this.order = order;
        this.onlyExpiring = onlyExpiring;
    }

    int candidates(Database database) {
        return order == Order.NONE ? 0 : onlyExpiring ? database.expiringKeys() : database.size();
    }

    /** The higher, the sooner the key should go. */
    long urgency(Entry entry) {
        AccessClock clock = entry.database().keyspace().accessClock();
        return switch (order) {
            case LEAST_RECENT -> clock.idleSeconds(entry.access());
            case LEAST_FREQUENT -> -clock.frequency(entry.access());
            case SOONEST_TO_EXPIRE -> -entry.expiresAt();
            case RANDOM, NONE -> 0;
        };
    }
}
