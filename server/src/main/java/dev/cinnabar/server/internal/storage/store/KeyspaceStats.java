package dev.cinnabar.server.internal.storage.store;

/** Counts for INFO. */
public final class KeyspaceStats {
    long hits;
    long misses;
    long expiredKeys;
    long sweepNanos;
    long sweepsCutShort;
    private long expiredFields;

    public long hits() {
        return hits;
    }

    public long misses() {
        return misses;
    }

    public long expiredKeys() {
        return expiredKeys;
    }

    /** The time spent looking for expired keys and deleting them between requests. */
    public long sweepNanos() {
        return sweepNanos;
    }

    /** How often that work ran out of time. */
    public long sweepsCutShort() {
        return sweepsCutShort;
    }

    public long expiredFields() {
        return expiredFields;
    }

    public void countExpiredFields(int count) {
        expiredFields += count;
    }

    public void reset() {
        expiredFields = 0;
        hits = 0;
        misses = 0;
        expiredKeys = 0;
        sweepNanos = 0;
        sweepsCutShort = 0;
    }
}
