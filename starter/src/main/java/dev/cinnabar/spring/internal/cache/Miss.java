package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.spring.internal.transaction.View;
import dev.cinnabar.toolkit.cache.FrameworkCache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A read that found nothing, with what it takes to cache the value that is loaded next. */
final class Miss implements FrameworkCache.Lease<Object> {
    private static final Logger LOG = LoggerFactory.getLogger(Miss.class);

    /**
     * How long a transaction keeps a lease. It is short, because those who wait for the lease may hold row locks that
     * the transaction needs.
     */
    private static final long LEASE_KEPT_MILLIS = 250;

    private final Moment missed = Moment.now();
    private final CacheAccess access;
    private final View view;
    private final Object key;
    private final FrameworkCache.@Nullable Lease<Object> lease;
    private final @Nullable Moment since;
    private final @Nullable Transaction transaction;
    private volatile boolean awaitsCommit;
    private volatile boolean released;

    /** @param since how old the loader's view of the database can be; null if what it loads must not be cached */
    Miss(
            CacheAccess access,
            View view,
            Object key,
            @Nullable Lookup<Object> lease,
            @Nullable Moment since,
            @Nullable Transaction transaction) {
        this.access = access;
        this.view = view;
        this.key = key;
        this.lease = (FrameworkCache.Lease<Object>) lease;
        this.since = since;
        this.transaction = transaction;
    }

    @Override
    public boolean isHit() {
        return false;
    }

    @Override
    public @Nullable Object value() {
        return lease == null ? null : lease.value();
    }

    @Override
    public boolean hasStaleValue() {
        return lease != null && lease.hasStaleValue();
    }

    @Override
    public boolean isRefresh() {
        return lease != null && lease.isRefresh();
    }

    /** The same miss, for a value that must not be cached. */
    Miss uncached() {
        return new Miss(access, view, key, lease, null, null);
    }

    /** Hands the lease on to a load in the background, which is part of no transaction. */
    Refresh toRefresh() {
        return new Refresh(access, key, requireNonNull(lease));
    }

    @Nullable
    Object staleValueAfter(Exception failure) {
        LOG.warn(
                "The cache {} serves an old value, because loading failed: {}",
                access.cache.name(),
                failure.toString());
        return value();
    }

    @Override
    public boolean fill(@Nullable Object value) {
        access.countPut();
        Moment moment = since;
        if (moment != null && (transaction == null || transaction.isReadOnly())) {
            Lookup<Object> held = released ? null : lease;
            return held != null ? held.fill(value) : view.cache().offer(key, value, moment);
        }
        // The loader may have read this transaction's own changes, which can still be rolled back. The caller may
        // change the value before the commit, so it is copied now.
        Supplier<@Nullable Object> snapshot =
                transaction == null ? null : view.cache().snapshot(value);
        if (transaction != null && snapshot != null) {
            awaitsCommit = transaction.loaded(access.cache, key, snapshot, missed, this::release, () -> {
                if (moment != null && (lease == null || !lease.fill(snapshot.get()))) {
                    view.cache().offer(key, snapshot.get(), moment);
                }
            });
        }
        if (awaitsCommit && lease != null) {
            var unused = access.scheduler.schedule(this::release, LEASE_KEPT_MILLIS, TimeUnit.MILLISECONDS);
        }
        close();
        return false;
    }

    @Override
    public CompletableFuture<Boolean> fillAsync(@Nullable Object value) {
        if (since == null || transaction != null) {
            return completedFuture(fill(value));
        }
        access.countPut();
        return released || lease == null ? view.cache().offerAsync(key, value, since) : lease.fillAsync(value);
    }

    @Override
    public void cancel() {
        if (!awaitsCommit && lease != null) {
            lease.cancel();
        }
        close();
    }

    @Override
    public void close() {
        if (!awaitsCommit) {
            release();
        }
    }

    private void release() {
        released = true;
        if (lease != null) {
            lease.close();
        }
    }
}
