package dev.cinnabar.server.internal.storage.store;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Makes the 24 bits in which each key records its use. Normally they are the second of the last use, wrapping after 194
 * days. Under an LFU policy they are the minute of the last use in 16 bits, and in 8 a count of uses that rises ever more
 * rarely and falls with time.
 */
public final class AccessClock {
    private static final int SECOND_MASK = (1 << 24) - 1;
    private static final int MINUTE_MASK = (1 << 16) - 1;
    private static final int MAX_COUNT = 255;
    /** Above zero, so that a new key has time to be used before it is evicted. */
    private static final int FIRST_COUNT = 5;

    private int second;
    private int minute;
    private boolean evictsByAge;
    private boolean countsUses;
    private int logFactor;
    private int decayMinutes;

    void tick(long nowMillis) {
        second = (int) (nowMillis / 1000) & SECOND_MASK;
        minute = (int) (nowMillis / 60_000) & MINUTE_MASK;
    }

    public void configure(boolean lru, boolean lfu, int newLogFactor, int newDecayMinutes) {
        evictsByAge = lru;
        countsUses = lfu;
        logFactor = newLogFactor;
        decayMinutes = newDecayMinutes;
    }

    /** Whether the eviction policy is an LRU one, so that a snapshot should keep each key's idle time. */
    public boolean evictsByAge() {
        return evictsByAge;
    }

    public boolean countsUses() {
        return countsUses;
    }

    /** The record of a new key. */
    int initial() {
        return countsUses ? withCount(FIRST_COUNT) : second;
    }

    int afterUse(int record) {
        if (!countsUses) {
            return second;
        }
        int count = frequency(record);
        long odds = Math.max(0, count - FIRST_COUNT) * (long) logFactor + 1;
        return withCount(count < MAX_COUNT && ThreadLocalRandom.current().nextLong(odds) == 0 ? count + 1 : count);
    }

    /** Gives a key the idle time or the frequency that a file or RESTORE names. Either is negative if unknown. */
    public void restore(Entry entry, long idleSeconds, int frequency) {
        if (countsUses && frequency >= 0) {
            entry.setAccess(withCount(Math.min(frequency, MAX_COUNT)));
        } else if (!countsUses && idleSeconds >= 0) {
            entry.setAccess((second - (int) Math.min(idleSeconds, SECOND_MASK)) & SECOND_MASK);
        }
    }

    public long idleSeconds(int record) {
        return ((long) second - record) & SECOND_MASK;
    }

    public int frequency(int record) {
        int idleMinutes = (minute - (record >>> Byte.SIZE)) & MINUTE_MASK;
        return Math.max(0, (record & MAX_COUNT) - (decayMinutes == 0 ? 0 : idleMinutes / decayMinutes));
    }

    private int withCount(int count) {
        return minute << Byte.SIZE | count;
    }
}
