package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.internal.KeyText;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What a database transaction has done to the caches, which takes effect when it commits. */
final class Transaction implements TransactionSynchronization {
    private static final Logger LOG = LoggerFactory.getLogger(Transaction.class);
    private static final ThreadLocal<Transaction> CURRENT = new ThreadLocal<>();

    /** A batch job may load any number of rows. Those past this many are not cached. */
    private static final int MAX_FILLS = 10_000;

    private final Thread thread = Thread.currentThread();
    private final boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    private final @Nullable Moment begun;
    private final Map<Cache<Object, Object>, Writes> writes = new LinkedHashMap<>();
    private final Map<List<String>, Runnable> fills = new LinkedHashMap<>();
    private Runnable releaseLease = () -> {};
    private boolean ended;

    private static final class Writes {
        boolean cleared;
        final Set<String> evicted = new HashSet<>();
        final Map<String, Put> puts = new LinkedHashMap<>();

        void turnPutsIntoEvictions() {
            evicted.addAll(puts.keySet());
            puts.clear();
        }
    }

    private record Put(View view, Object key, @Nullable Object value) implements Lookup<Object> {
        @Override
        public boolean isHit() {
            return true;
        }

        @Override
        public boolean hasStaleValue() {
            return false;
        }

        @Override
        public boolean fill(@Nullable Object loaded) {
            return false;
        }

        @Override
        public void close() {}
    }

    private Transaction(@Nullable Moment begun) {
        this.begun = begun;
    }

    static Transaction begin(@Nullable Moment moment) {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean dirtyReads = isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
        Transaction transaction = new Transaction(dirtyReads ? null : moment);
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(transaction);
            CURRENT.set(transaction);
        } else {
            transaction.ended = true; // This is a callback after the transaction's completion.
        }
        return transaction;
    }

    static @Nullable Transaction current() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return null;
        }
        Transaction transaction = CURRENT.get();
        return transaction != null ? transaction : begin(null);
    }

    /** Null if nothing that it reads may be cached, as when its manager is not a bean and its start was not seen. */
    @Nullable
    Moment begun() {
        return ended ? null : begun;
    }

    boolean hasEnded() {
        return ended;
    }

    boolean isReadOnly() {
        return readOnly;
    }

    boolean hasWritten(Cache<Object, Object> cache, Object key) {
        Writes own = writes.get(cache);
        if (own == null) {
            return false;
        }
        String id = KeyText.of(key);
        return own.cleared || own.evicted.contains(id) || own.puts.containsKey(id);
    }

    /** The value that it has put, as a hit. */
    Optional<Lookup<Object>> ownWrite(Cache<Object, Object> cache, @Nullable View view, Object key) {
        Put put = writesTo(cache).puts.get(KeyText.of(key));
        return put != null && put.view.equals(view) ? Optional.of(put) : Optional.empty();
    }

    void put(Cache<Object, Object> cache, View view, Object key, @Nullable Object value) {
        String id = KeyText.of(key);
        Writes own = writesTo(cache);
        own.evicted.remove(id);
        own.puts.put(id, new Put(view, key, value));
        applyIfEnded();
    }

    void evict(Cache<Object, Object> cache, Object key) {
        String id = KeyText.of(key);
        Writes own = writesTo(cache);
        own.puts.remove(id);
        own.evicted.add(id);
        applyIfEnded();
    }

    void clear(Cache<Object, Object> cache) {
        Writes own = writesTo(cache);
        own.cleared = true;
        own.turnPutsIntoEvictions();
        applyIfEnded();
    }

    /** Returns false if the fill is dropped. Only the latest fill keeps its lease, so that transactions hold up few readers. */
    boolean fillAtCommit(String cacheName, Object key, Runnable release, Runnable fill) {
        if (!thread.equals(Thread.currentThread()) || ended || fills.size() >= MAX_FILLS) {
            return false;
        }
        releaseLease.run();
        releaseLease = release;
        fills.put(List.of(cacheName, KeyText.of(key)), fill);
        return true;
    }

    private Writes writesTo(Cache<Object, Object> cache) {
        return writes.computeIfAbsent(cache, unused -> new Writes());
    }

    private void applyIfEnded() {
        if (ended) {
            apply();
        }
    }

    /** Fills come last, and are dropped by the cache if their keys were written. */
    private void apply() {
        Moment since = begun();
        ended = true;
        writes.forEach((cache, own) -> {
            if (own.cleared) {
                attempt(cache::clear);
                return;
            } else if (since == null) {
                own.turnPutsIntoEvictions();
            } else {
                own.puts.values().forEach(put -> attempt(() -> put.view.cache().put(put.key, put.value, since)));
            }
            if (!own.evicted.isEmpty()) {
                attempt(() -> cache.invalidateAll(own.evicted));
            }
        });
        writes.clear();
        fills.values().forEach(Transaction::attempt);
        fills.clear();
    }

    /** The business call has succeeded, and the other keys still need their turn. */
    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            LOG.error("Could not update a cache after the commit", e);
        }
    }

    /** It cannot be told which values came from the changes that were undone. */
    private void distrustValues() {
        writes.values().forEach(Writes::turnPutsIntoEvictions);
        fills.clear();
    }

    @Override
    public void savepointRollback(Object savepoint) {
        distrustValues();
    }

    @Override
    public void afterCommit() {
        apply();
    }

    @Override
    public void afterCompletion(int status) {
        CURRENT.remove();
        if (status != STATUS_ROLLED_BACK) {
            distrustValues();
            apply();
        }
        ended = true;
        releaseLease.run();
    }

    @Override
    public void suspend() {
        CURRENT.remove();
    }

    @Override
    public void resume() {
        CURRENT.set(this);
    }

    /** The application's own callbacks, and the release of locks, find the caches up to date. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
