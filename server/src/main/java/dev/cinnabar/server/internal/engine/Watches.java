package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The keys that sessions WATCH. */
public final class Watches implements KeyListener {
    private final Keyspace keyspace;
    private final Map<DatabaseKey, Set<Transaction>> watchers = new HashMap<>();

    Watches(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    public int watchedKeys() {
        return watchers.size();
    }

    public void watch(Session session, Bytes name) {
        DatabaseKey key = new DatabaseKey(session.databaseIndex(), name.copy());
        Transaction transaction = session.transaction;
        if (!transaction.watched.containsKey(key)) {
            session.hold(ClientMemory.WATCHES, ClientMemory.NAME_BYTES + name.length());
            transaction.watched.put(key, new Transaction.Watched(key, !isAlive(session.db(), name)));
            watchers.computeIfAbsent(key, unused -> new HashSet<>()).add(transaction);
            keyspace.listen(this, true);
        }
    }

    public void unwatch(Session session) {
        Transaction transaction = session.transaction;
        transaction.watchBroken = false;
        if (transaction.watched.isEmpty()) {
            return;
        }
        for (DatabaseKey key : transaction.watched.keySet()) {
            watchers.computeIfPresent(key, (unused, all) -> all.remove(transaction) && all.isEmpty() ? null : all);
        }
        transaction.watched.clear();
        session.letGo(ClientMemory.WATCHES);
        keyspace.listen(this, !watchers.isEmpty());
    }

    public void discardTransaction(Session session) {
        session.transaction.clear();
        session.letGo(ClientMemory.QUEUE);
        unwatch(session);
    }

    /** Whether a watched key has changed, or has reached its expiry time without being deleted yet. */
    public boolean isBroken(Session session) {
        for (Transaction.Watched watched : session.transaction.watched.values()) {
            DatabaseKey key = watched.key();
            session.transaction.watchBroken |=
                    !watched.absent() && !isAlive(keyspace.database(key.database()), key.key());
        }
        return session.transaction.watchBroken;
    }

    @Override
    public void modified(int database, Bytes name) {
        DatabaseKey key = new DatabaseKey(database, name);
        Set<Transaction> all = watchers.get(key);
        if (all != null) {
            breakWatches(key, all, isAlive(keyspace.database(database), name));
        }
    }

    @Override
    public void replaced(int database, Database before, Database after) {
        watchers.forEach((key, all) -> {
            if (key.database() == database && (before.inspect(key.key()) != null || after.inspect(key.key()) != null)) {
                breakWatches(key, all, isAlive(after, key.key()));
            }
        });
    }

    /** Removing a key that had already expired when it was watched is no change. */
    private static void breakWatches(DatabaseKey key, Set<Transaction> all, boolean alive) {
        for (Transaction transaction : all) {
            transaction.watchBroken |=
                    alive || !requireNonNull(transaction.watched.get(key)).absent();
        }
    }

    private boolean isAlive(Database database, Bytes name) {
        Entry entry = database.inspect(name);
        return entry != null && entry.expiresAt() >= keyspace.now();
    }
}
