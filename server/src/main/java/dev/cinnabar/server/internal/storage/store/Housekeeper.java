package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/** Deletes expired keys that nobody asks for, and compacts the databases, in steps between commands. */
public final class Housekeeper {
    /** Below one due key in this many, sweeping on would cost more than the memory is worth. */
    private static final int WORTHWHILE_YIELD = 16;

    private static final int FIELDS_PER_TURN = 256;

    private static final int IDLE_WASTE_PARTS = 5;
    static final int URGENT_WASTE_PARTS = 4;

    private final Keyspace keyspace;
    private final LongList due = new LongList();
    private int nextDatabase;
    private boolean compactsFirst;

    public Housekeeper(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    /** Works until {@link System#nanoTime} reaches {@code stopAt}. Returns whether it is worth going on at once. */
    public boolean work(long stopAt) {
        // Either job can fill every slice, so they take turns at going first.
        compactsFirst = !compactsFirst;
        boolean muchIsWasted = compactsFirst && compact(stopAt);
        long began = System.nanoTime();
        long keysBefore = keyspace.stats.expiredKeys;
        long fieldsBefore = keyspace.stats.expiredFields();
        boolean manyAreDue = keyspace.activeExpiry && expire(stopAt);
        keyspace.stats.sweptKeys += keyspace.stats.expiredKeys - keysBefore;
        keyspace.stats.sweptFields += keyspace.stats.expiredFields() - fieldsBefore;
        keyspace.stats.sweepNanos += System.nanoTime() - began;
        return (compactsFirst ? muchIsWasted : compact(stopAt)) || manyAreDue;
    }

    private boolean expire(long stopAt) {
        long examined = 0;
        long expiredBefore = expiredSoFar();
        for (int clean = 0; clean < keyspace.databaseCount() && keyspace.expiry() == Keyspace.Expiry.DELETE; ) {
            nextDatabase = (nextDatabase + 1) % keyspace.databaseCount();
            int swept = sweep(keyspace.database(nextDatabase)) + sweepFields(keyspace.database(nextDatabase));
            clean = swept == 0 ? clean + 1 : 0;
            examined += swept;
            if (swept > 0 && System.nanoTime() - stopAt >= 0) {
                keyspace.stats.sweepsCutShort++;
                return (expiredSoFar() - expiredBefore) * WORTHWHILE_YIELD >= examined;
            }
        }
        return false;
    }

    private long expiredSoFar() {
        return keyspace.stats.expiredKeys + keyspace.stats.expiredFields();
    }

    /** Gives a turn to one hash that has fields due. If more are left, it queues behind the others. */
    private int sweepFields(Database database) {
        FieldTimers timers = database.fieldTimers;
        if (timers == null) {
            return 0;
        }
        Bytes key = timers.nextDue();
        if (key == null) {
            return timers.sweep(keyspace.now());
        }
        Entry entry = database.inspect(key);
        return entry == null || entry.fieldsDueAt() == Table.NEVER
                ? 1
                : Math.max(1, entry.expireFields(FIELDS_PER_TURN));
    }

    private int sweep(Database database) {
        due.clear();
        if (database.expiringKeys == 0) {
            return 0;
        }
        Entry entry = new Entry(database, Table.NONE);
        int examined = database.table.sweep(
                keyspace.now(),
                reference -> {
                    entry.point(reference);
                    return entry.expiresAt();
                },
                due);
        try {
            for (int i = 0; i < due.size(); i++) {
                entry.point(due.get(i));
                entry.expire();
            }
        } catch (OutOfMemoryError e) {
            // The sweep has already cleared the deadlines of the keys that were not deleted, so it must be repeated.
            database.table.repeatSweep();
            throw e;
        }
        return examined;
    }

    /** Returns whether much space is still wasted. */
    private boolean compact(long stopAt) {
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            Table table = keyspace.database(i).table;
            while (table.compact(IDLE_WASTE_PARTS)) {
                if (System.nanoTime() - stopAt >= 0) {
                    return (table.reservedBytes() - table.usedBytes()) * URGENT_WASTE_PARTS > table.reservedBytes();
                }
            }
        }
        return false;
    }
}
