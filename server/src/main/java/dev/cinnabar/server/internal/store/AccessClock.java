package dev.cinnabar.server.internal.store;

/** Makes the 24 bits in which each key records its use: the second of the last access, wrapping after 194 days. */
public final class AccessClock {
    private static final int MASK = (1 << 24) - 1;

    private int second;

    void tick(long nowMillis) {
        second = (int) (nowMillis / 1000) & MASK;
    }

    /** The record of a key that is used now. */
    public int current() {
        return second;
    }

    /** Gives a key the idle time or the frequency that a file or RESTORE names. Either is negative if unknown. */
    public void restore(Entry entry, long idleSeconds, int frequency) {
        if (idleSeconds >= 0) {
            entry.setAccess((second - (int) Math.min(idleSeconds, MASK)) & MASK);
        }
    }

    public long idleSeconds(int record) {
        return ((long) second - record) & MASK;
    }
}
