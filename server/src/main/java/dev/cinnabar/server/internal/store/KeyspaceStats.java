package dev.cinnabar.server.internal.store;

/** Counts for INFO. */
public final class KeyspaceStats {
    long hits;
    long misses;
    long expiredKeys;

    public long hits() {
        return hits;
    }

    public long misses() {
        return misses;
    }

    public long expiredKeys() {
        return expiredKeys;
    }

    public void reset() {
        hits = 0;
        misses = 0;
        expiredKeys = 0;
    }
}
