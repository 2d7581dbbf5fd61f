package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.cache.RedisLevel.Unconfirmed;
import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.PrimaryChange;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries invalidations to the filter, Redis and the local level, in that order. One that Redis does not confirm is
 * pending: it is retried, and this instance does not believe Redis about it meanwhile. Past the limit, what is waiting
 * collapses into a clear.
 */
final class Invalidator {
    private static final Logger LOG = LoggerFactory.getLogger(Invalidator.class);
    private static final int MAX_WAITING = 100_000;
    private static final int KEY_BATCH = 4096;
    /** A tag takes a script in every bucket. */
    private static final int MIXED_BATCH = 256;

    private static final long PAUSE_MILLIS = 100;

    private final Redis redis;
    private final CacheSettings settings;
    private final RedisLevel remote;
    private final LocalLevel local;
    private final Counters counters;
    private final BackgroundTask draining;

    // Changed only under this object's lock. The numbers tell a repeated failure from the one that is being retried.
    private final Map<Target, Long> pending = new ConcurrentHashMap<>();

    /** How many pending tags and clears concern each bucket. */
    private final AtomicIntegerArray widePending = new AtomicIntegerArray(RedisLevel.BUCKETS);

    private long failures;

    /** Second invalidations and when they are due, earliest first. */
    private final Deque<Repeat> repeats = new ArrayDeque<>();

    private record Repeat(Target target, long dueNanos) {}

    Invalidator(Redis redis, CacheSettings settings, RedisLevel remote, LocalLevel local, Counters counters) {
        this.redis = redis;
        this.settings = settings;
        this.remote = remote;
        this.local = local;
        this.counters = counters;
        draining =
                new BackgroundTask(redis, "repeat the invalidations of cache " + settings.name(), () -> drain(false));
    }

    Future<?> start() {
        return redis.scheduler().scheduleWithFixedDelay(this::drainSoon, PAUSE_MILLIS, PAUSE_MILLIS, MILLISECONDS);
    }

    boolean isPending(String id) {
        return !pending.isEmpty()
                && (widePending.get(RedisLevel.bucketNumber(id)) > 0 || pending.containsKey(Target.key(id)));
    }

    int pendingCount() {
        return pending.size();
    }

    Lazy<Boolean> invalidate(Caller caller, List<Target> targets) {
        targets.forEach(target -> local.noteOwnWrite(target, caller));
        repeatLater(targets);
        return attempt(caller, targets);
    }

    private Lazy<Boolean> attempt(Caller caller, List<Target> targets) {
        return send(caller, targets, new HashMap<>()).map(unconfirmed -> {
            unconfirmed.values().forEach(this::failed);
            return unconfirmed.isEmpty();
        });
    }

    /** Adds the targets that failed. One shard that is down does not hold back the others' targets. */
    private Lazy<Map<Target, Unconfirmed>> send(
            Caller caller, List<Target> targets, Map<Target, Unconfirmed> unconfirmed) {
        if (targets.isEmpty()) {
            return Lazy.of(unconfirmed);
        }
        boolean onlyKeys = targets.stream().limit(KEY_BATCH).allMatch(target -> target.kind() == Target.Kind.KEY);
        int size = Math.min(targets.size(), onlyKeys ? KEY_BATCH : MIXED_BATCH);
        List<Target> batch = targets.subList(0, size);
        return tellFilter(batch)
                .recover(CinnabarException.class, e -> {
                    failWhole(
                            batch,
                            e,
                            unconfirmed); // The old values are invalidated even though the filter could not be told.
                    return Lazy.of(false);
                })
                .then(told -> Steps.each(() -> remote.invalidate(caller, batch)))
                .then(outcomes -> {
                    CinnabarException outage = finishBatch(batch, outcomes, unconfirmed);
                    if (outage != null) {
                        failWhole(targets, outage, unconfirmed);
                        return Lazy.of(unconfirmed);
                    }
                    return send(caller, targets.subList(size, targets.size()), unconfirmed);
                });
    }

    private static void failWhole(List<Target> targets, CinnabarException cause, Map<Target, Unconfirmed> unconfirmed) {
        targets.forEach(target -> unconfirmed.put(target, new Unconfirmed(List.of(target), cause)));
    }

    /** Returns a failure if Redis confirmed nothing at all. */
    private @Nullable CinnabarException finishBatch(
            List<Target> batch,
            List<CompletableFuture<Optional<Unconfirmed>>> outcomes,
            Map<Target, Unconfirmed> unconfirmed) {
        CinnabarException failure = null;
        boolean confirmedAny = false;
        for (int index = 0; index < batch.size(); index++) {
            Target target = batch.get(index);
            Unconfirmed left = Redis.await(outcomes.get(index)).orElse(null);
            if (left == null) {
                local.remove(target);
            } else {
                failure = left.cause();
                unconfirmed.putIfAbsent(target, left);
            }
            confirmedAny |= left == null || !left.rest().contains(target);
        }
        return confirmedAny ? null : failure;
    }

    /** Returns whether there is a filter. */
    Lazy<Boolean> tellFilter(List<Target> batch) {
        BloomFilter filter = settings.filter();
        return filter == null
                ? Lazy.of(false)
                : Steps.blocking(redis, () -> {
                    filter.addAll(batch.stream()
                            .filter(target -> target.kind() == Target.Kind.KEY)
                            .map(Target::text)
                            .toList());
                    if (batch.contains(Target.EVERYTHING)) {
                        filter.suspend();
                    }
                    return true;
                });
    }

    void failed(Target target, CinnabarException cause) {
        failed(new Unconfirmed(List.of(target), cause));
    }

    private void failed(Unconfirmed left) {
        counters.failedInvalidations.increment();
        if (pending.isEmpty()) {
            LOG.warn(
                    "The cache {} could not invalidate in Redis, and will retry: {}",
                    settings.name(),
                    left.cause().getMessage());
        }
        left.rest().forEach(this::hold);
    }

    private void hold(Target target) {
        synchronized (this) {
            if (pending.size() >= MAX_WAITING) {
                add(Target.EVERYTHING);
                new HashMap<>(pending).forEach((other, failure) -> {
                    if (!other.equals(Target.EVERYTHING)) {
                        settle(other, failure);
                    }
                });
            }
            add(target);
        }
        local.remove(target);
    }

    private void add(Target target) {
        if (pending.put(target, ++failures) == null) {
            countWide(target, 1);
        }
    }

    private synchronized void settle(Target target, long failure) {
        if (pending.remove(target, failure)) {
            countWide(target, -1);
        }
    }

    private void countWide(Target target, int change) {
        for (int bucket = 0; target.kind() != Target.Kind.KEY && bucket < RedisLevel.BUCKETS; bucket++) {
            if (target.bucket() == bucket || target.bucket() == Target.ALL_BUCKETS) {
                widePending.addAndGet(bucket, change);
            }
        }
    }

    void repeatLater(List<Target> targets) {
        if (settings.invalidateAgainAfter().isZero()) {
            return;
        }
        synchronized (repeats) {
            long due = System.nanoTime() + settings.invalidateAgainAfter().toNanos();
            targets.forEach(target -> repeats.add(new Repeat(target, due)));
            if (repeats.size() > MAX_WAITING) {
                // The first clear keeps the earliest due time, so that a flood of writes cannot put it off for ever.
                Repeat first = new Repeat(Target.EVERYTHING, repeats.getFirst().dueNanos);
                repeats.clear();
                Collections.addAll(repeats, first, new Repeat(Target.EVERYTHING, due));
            }
        }
    }

    /** Until it noticed, this instance may have sent invalidations to a primary that others had already left. */
    void primaryChanged(PrimaryChange change) {
        remote.bucketsAffectedBy(change).forEach(this::hold);
        drainSoon();
    }

    private void drainSoon() {
        boolean due;
        synchronized (repeats) {
            due = !repeats.isEmpty() && System.nanoTime() - repeats.getFirst().dueNanos >= 0;
        }
        if (due || !pending.isEmpty()) {
            draining.runSoon();
        }
    }

    private void drain(boolean early) {
        List<Target> due = new ArrayList<>();
        synchronized (repeats) {
            while (!repeats.isEmpty() && (early || System.nanoTime() - repeats.getFirst().dueNanos >= 0)) {
                due.add(repeats.remove().target);
            }
        }
        attempt(Caller.blocking(), due).await();
        Map<Target, Long> retried = new HashMap<>(pending);
        send(Caller.blocking(), List.copyOf(retried.keySet()), new HashMap<>())
                .await()
                .forEach((target, left) -> {
                    if (left.rest().contains(target)) {
                        retried.remove(target);
                    } else {
                        left.rest().forEach(this::hold);
                    }
                });
        retried.forEach(this::settle);
    }

    void close() {
        drain(true);
        if (!pending.isEmpty()) {
            LOG.error(
                    "The cache {} closes with {} invalidations undelivered. Redis may serve those old values until they expire",
                    settings.name(),
                    pending.size());
        }
    }
}
