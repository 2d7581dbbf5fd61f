package dev.cinnabar.server.internal.store;

/** Deletes expired keys that nobody asks for, and compacts the databases, in steps between commands. */
public final class Housekeeper {
    /** Below one due key in this many, sweeping on would cost more than the memory is worth. */
    private static final int WORTHWHILE_YIELD = 16;

    private static final int IDLE_WASTE_PARTS = 5;
    private static final int URGENT_WASTE_PARTS = 2;

    private final Keyspace keyspace;
    private final LongList due = new LongList();
    private int nextDatabase;

    public Housekeeper(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    /** Works until {@link System#nanoTime} reaches {@code stopAt}. Returns whether it is worth going on at once. */
    public boolean work(long stopAt) {
        boolean manyAreDue = keyspace.activeExpiry && expire(stopAt);
        return compact(stopAt) || manyAreDue;
    }

    private boolean expire(long stopAt) {
        long examined = 0;
        long expired = 0;
        for (int clean = 0; clean < keyspace.databaseCount() && keyspace.expiry() == Keyspace.Expiry.DELETE; ) {
            nextDatabase = (nextDatabase + 1) % keyspace.databaseCount();
            int swept = sweep(keyspace.database(nextDatabase));
            clean = swept == 0 ? clean + 1 : 0;
            examined += swept;
            expired += due.size();
            if (swept > 0 && System.nanoTime() - stopAt >= 0) {
                return expired * WORTHWHILE_YIELD >= examined;
            }
        }
        return false;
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
        for (int i = 0; i < due.size(); i++) {
            entry.point(due.get(i));
            entry.expire();
        }
        return examined;
    }

    /** Returns whether much space is still wasted. */
    private boolean compact(long stopAt) {
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            Table table = keyspace.database(i).table;
            while (table.compact(IDLE_WASTE_PARTS)) {
                if (System.nanoTime() - stopAt >= 0) {
                    return table.usedBytes() * URGENT_WASTE_PARTS < table.reservedBytes();
                }
            }
        }
        return false;
    }
}
