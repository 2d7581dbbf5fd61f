package dev.cinnabar.server.internal.store;

/** Counts for INFO. */
public final class KeyspaceStats {
    long hits;
    long misses;
    long expiredKeys;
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
    }
}
