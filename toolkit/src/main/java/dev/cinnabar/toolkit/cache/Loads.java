package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs loaders within the bound on concurrent loads, and ends the leases and flights of their reads whatever happens. */
final class Loads {
    private static final Logger LOG = LoggerFactory.getLogger(Loads.class);

    private final CacheCore core;
    private final Writer writer;

    /** Returns one value or null for each read, in order. */
    @FunctionalInterface
    interface Loader {
        Lazy<List<?>> load(List<Read> reads);
    }

    Loads(CacheCore core, Writer writer) {
        this.core = core;
        this.writer = writer;
    }

    /** Gives each read its value, or its stale value if the database fails and all of them have one. */
    Lazy<Void> load(List<Read> reads, Loader loader) {
        boolean canServeStale = reads.stream().allMatch(read -> read.stale);
        return core.limiter
                .acquire(reads.get(0).caller)
                .then(permit -> call(reads, loader, permit, canServeStale))
                .then(values -> fill(reads, values), failure -> fail(reads, failure, canServeStale))
                .andFinally((done, failure) -> release(reads, Flights.Outcome.LOOK_AGAIN));
    }

    /** A caller that cancels says nothing of the database, so one of those who wait takes over. */
    private Lazy<Void> fail(List<Read> reads, Throwable failure, boolean canServeStale) {
        if (failure instanceof CancellationException || !(failure instanceof Exception e)) {
            return Lazy.failed(failure);
        }
        if (canServeStale) {
            LOG.debug("The cache {} serves stale values", core.settings.name(), e);
            core.counters.staleServed.add(reads.size());
        }
        return release(reads, Flights.Outcome.failed(e)).then(done -> canServeStale ? Lazy.done() : Lazy.failed(e));
    }

    private Lazy<Void> release(List<Read> reads, Flights.Outcome outcome) {
        reads.forEach(read -> writer.release(read, outcome));
        return Lazy.done();
    }

    /** The breaker spares the database only where there is a stale answer. */
    private Lazy<List<?>> call(List<Read> reads, Loader loader, LoadLimiter.Permit permit, boolean guarded) {
        return Lazy.defer(() -> {
                    if (guarded) {
                        core.databaseBreaker().acquirePermission();
                    }
                    long start = System.nanoTime();
                    return Lazy.defer(() -> loader.load(reads)).andFinally((values, failure) -> {
                        report(System.nanoTime() - start, failure, guarded);
                        return Lazy.done();
                    });
                })
                .andFinally((values, failure) -> {
                    permit.release();
                    return Lazy.done();
                });
    }

    private void report(long nanos, @Nullable Throwable failure, boolean guarded) {
        core.counters.loads.record(nanos);
        boolean cancelled = failure instanceof CancellationException;
        if (failure != null && !cancelled) {
            core.counters.loadFailures.increment();
        }
        if (!guarded) {
            return;
        } else if (failure == null) {
            core.databaseBreaker().onSuccess(nanos, NANOSECONDS);
        } else if (cancelled) {
            core.databaseBreaker().releasePermission();
        } else {
            core.databaseBreaker().onError(nanos, NANOSECONDS, failure);
        }
    }

    private Lazy<Void> fill(List<Read> reads, List<?> values) {
        for (int index = 0; index < reads.size(); index++) {
            reads.get(index).value = values.get(index);
        }
        return writer.fill(reads, values).then(cached -> Lazy.done());
    }

    /** Takes over reads whose answers the caller has used. A refresh that fails keeps its lease, which spaces the attempts. */
    void refresh(List<Read> reads, Loader loader) {
        LoadLimiter.Permit permit = core.limiter.tryAcquire();
        if (permit != null) {
            Lazy<Void> refresh = call(reads, loader, permit, false)
                    .then(values -> fill(reads, values))
                    .recover(Exception.class, e -> {
                        LOG.warn("The cache {} could not refresh an entry", core.settings.name(), e);
                        return Lazy.done();
                    })
                    .andFinally((done, failure) -> {
                        reads.forEach(read -> read.grant = null);
                        return release(reads, Flights.Outcome.LOOK_AGAIN);
                    });
            try {
                if (reads.get(0).caller.thread() == null) {
                    var unused = core.redis.start(refresh);
                } else {
                    core.redis.workers().execute(refresh::await);
                }
                return;
            } catch (RejectedExecutionException busyOrClosed) {
                permit.release();
            }
        }
        reads.forEach(read -> writer.release(read, Flights.Outcome.LOOK_AGAIN));
    }
}
