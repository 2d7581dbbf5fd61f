package dev.cinnabar.toolkit.cache;

import org.jspecify.annotations.Nullable;

/**
 * When this instance last restarted an entry's time to idle, so that a burst of reads from Redis sends one PEXPIRE. Entries
 * share places, and threads do not synchronise: a renewal that is forgotten only costs another.
 */
final class IdleRenewals {
    private static final int PLACES = 4096;

    private record Renewal(long version, long nanos) {}

    /** Made at the first use, as most caches have no time to idle. */
    private @Nullable Renewal @Nullable [] renewals;

    /** The microseconds since the renewal of the value with this {@linkplain Stored#version version}, or Long.MAX_VALUE. */
    long microsSince(long version, long nanos) {
        @Nullable Renewal[] known = renewals;
        Renewal last = known == null ? null : known[placeOf(version)];
        return last == null || last.version != version ? Long.MAX_VALUE : Math.max(0, nanos - last.nanos) / 1000;
    }

    void add(long version, long nanos) {
        @Nullable Renewal[] known = renewals;
        if (known == null) {
            known = new Renewal[PLACES];
            renewals = known;
        }
        known[placeOf(version)] = new Renewal(version, nanos);
    }

    private static int placeOf(long version) {
        return (int) (version >>> 1) & (PLACES - 1);
    }
}
