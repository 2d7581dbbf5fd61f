package dev.cinnabar.server.internal.storage.store;

/** Counts for INFO. */
public final class KeyspaceStats {
    long hits;
    long misses;
    long expiredKeys;
    long sweptKeys;
    long sweptFields;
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

    /** Those of the expired keys that no command had asked for. */
    public long sweptKeys() {
        return sweptKeys;
    }

    /** Those of the expired fields that no command had asked for. */
    public long sweptFields() {
        return sweptFields;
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

    public void countExpiredKey() {
        expiredKeys++;
    }

    public void countExpiredFields(int count) {
        expiredFields += count;
    }

    public void reset() {
        expiredFields = 0;
        hits = 0;
        misses = 0;
        expiredKeys = 0;
        sweptKeys = 0;
        sweptFields = 0;
        sweepNanos = 0;
        sweepsCutShort = 0;
    }
}
