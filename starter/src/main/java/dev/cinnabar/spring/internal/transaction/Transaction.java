package dev.cinnabar.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.cache.FrameworkCache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What a database transaction has done to the caches, which takes effect when it commits. */
public final class Transaction implements SavepointAware {
    private static final Logger LOG = LoggerFactory.getLogger(Transaction.class);
    private static final ThreadLocal<Transaction> CURRENT = new ThreadLocal<>();

    /** A batch job may load any number of rows. Those past this many are not cached. */
    private static final int MAX_FILLS = 10_000;

    private final Thread thread = Thread.currentThread();
    private final boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    private final @Nullable Moment begun;
    private final Map<FrameworkCache<Object, Object>, Writes> writes = new LinkedHashMap<>();
    private final Map<Entry, Load> loads = new LinkedHashMap<>();
    private final List<Runnable> unlessCommitted = new ArrayList<>(0);
    private Runnable releaseLease = () -> {};
    private boolean ended;

    private static final class Writes {
        boolean cleared;
        final Set<String> evicted = new HashSet<>();
        final Set<String> tags = new HashSet<>();
        final Map<String, Put> puts = new LinkedHashMap<>();

        void turnPutsIntoEvictions() {
            evicted.addAll(puts.keySet());
            puts.clear();
        }
    }

    private record Put(View view, Object key, Supplier<@Nullable Object> value) {}

    private record Entry(FrameworkCache<Object, Object> cache, String id) {}

    /** A value that the transaction loaded after a miss at this moment, and how to cache it at the commit. */
    private record Load(Supplier<@Nullable Object> value, Moment missed, Runnable fill) {}

    private Transaction(@Nullable Moment begun) {
        this.begun = begun;
    }

    public static Transaction begin(@Nullable Moment moment) {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean dirtyReads = isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
        Transaction transaction =
                new Transaction(dirtyReads || moment == null ? null : PersistenceContexts.earliest(moment));
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(transaction);
            CURRENT.set(transaction);
        } else {
            transaction.ended = true; // This is a callback after the transaction's completion.
        }
        return transaction;
    }

    /** False in a callback after the commit, where Spring still calls the transaction active. */
    public static boolean isOpen() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && !requireNonNull(current()).hasEnded();
    }

    public static @Nullable Transaction current() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return null;
        }
        Transaction transaction = CURRENT.get();
        return transaction != null ? transaction : begin(null);
    }

    /** Null if nothing that it reads may be cached, as when its manager is not a bean and its start was not seen. */
    @Nullable
    public Moment begun() {
        return ended ? null : begun;
    }

    boolean hasEnded() {
        return ended;
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    public boolean hasWritten(FrameworkCache<Object, Object> cache, Object key) {
        Writes own = writes.get(cache);
        if (own == null) {
            return false;
        }
        String id = CacheKeyText.of(key);
        return own.cleared || !own.tags.isEmpty() || own.evicted.contains(id) || own.puts.containsKey(id);
    }

    /** The value that it has put or loaded, as a hit. A load serves until anyone writes its key. */
    @Nullable
    public Lookup<Object> ownValue(FrameworkCache<Object, Object> cache, View view, Object key) {
        if (writes.isEmpty() && loads.isEmpty()) {
            return null;
        }
        String id = CacheKeyText.of(key);
        Writes own = writes.get(cache);
        Put put = own == null ? null : own.puts.get(id);
        Load load = loads.get(new Entry(cache, id));
        Object value;
        if (put != null) {
            value = put.value.get();
        } else if (load != null && cache.heardNoWriteSince(key, load.missed)) {
            value = load.value.get();
        } else {
            return null;
        }
        return value == null || view.rawType().isInstance(value) ? new Hit(value) : null;
    }

    public void put(FrameworkCache<Object, Object> cache, View view, Object key, Supplier<@Nullable Object> value) {
        String id = CacheKeyText.of(key);
        Writes own = writesTo(cache);
        own.evicted.remove(id);
        own.puts.put(id, new Put(view, key, value));
        loads.remove(new Entry(cache, id));
        applyIfEnded();
    }

    public void evict(FrameworkCache<Object, Object> cache, Object key) {
        String id = CacheKeyText.of(key);
        Writes own = writesTo(cache);
        own.puts.remove(id);
        own.evicted.add(id);
        loads.remove(new Entry(cache, id));
        applyIfEnded();
    }

    public void evictUnlessCommitted(FrameworkCache<Object, Object> cache, Object key) {
        if (!ended) {
            unlessCommitted.add(() -> cache.invalidate(key));
        }
    }

    public void evictTag(FrameworkCache<Object, Object> cache, String tag) {
        writesTo(cache).tags.add(tag);
        forgetValues(cache);
    }

    public void clear(FrameworkCache<Object, Object> cache) {
        writesTo(cache).cleared = true;
        forgetValues(cache);
    }

    private void forgetValues(FrameworkCache<Object, Object> cache) {
        writesTo(cache).turnPutsIntoEvictions();
        loads.keySet().removeIf(entry -> entry.cache.equals(cache));
        applyIfEnded();
    }

    /** Returns false if the load is dropped. Only the latest keeps its lease, so that transactions hold up few readers. */
    public boolean loaded(
            FrameworkCache<Object, Object> cache,
            Object key,
            Supplier<@Nullable Object> value,
            Moment missed,
            Runnable release,
            Runnable fill) {
        if (!thread.equals(Thread.currentThread()) || ended || loads.size() >= MAX_FILLS) {
            return false;
        }
        releaseLease.run();
        releaseLease = release;
        loads.put(new Entry(cache, CacheKeyText.of(key)), new Load(value, missed, fill));
        return true;
    }

    private Writes writesTo(FrameworkCache<Object, Object> cache) {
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
                own.puts.values().forEach(put -> attempt(() -> put.view.cache().put(put.key, put.value.get(), since)));
            }
            if (!own.evicted.isEmpty()) {
                attempt(() -> cache.invalidateAll(
                        own.evicted.stream().map(CacheKeyText.Verbatim::new).toList()));
            }
            own.tags.forEach(tag -> attempt(() -> cache.invalidateTag(tag)));
        });
        writes.clear();
        loads.values().forEach(load -> attempt(load.fill));
        loads.clear();
    }

    /** The business call has succeeded, and the other keys still need their turn. */
    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            LOG.error("Could not update a cache after the commit", e);
        }
    }

    /** After a rollback to a savepoint, there is no telling which values came from the undone changes. */
    private void distrustValues() {
        writes.values().forEach(Writes::turnPutsIntoEvictions);
        loads.clear();
    }

    @Override
    public void savepointRollback(Object savepoint) {
        unlessCommitted.forEach(Transaction::attempt);
        unlessCommitted.clear();
        distrustValues();
    }

    @Override
    public void afterCommit() {
        apply();
    }

    @Override
    public void afterCompletion(int status) {
        CURRENT.remove();
        if (status != STATUS_COMMITTED) {
            unlessCommitted.forEach(Transaction::attempt);
        }
        if (status != STATUS_ROLLED_BACK) {
            distrustValues();
            apply();
        }
        ended = true;
        loads.clear();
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
