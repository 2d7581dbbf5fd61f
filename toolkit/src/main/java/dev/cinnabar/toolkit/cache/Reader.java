package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.CacheKeyText.Verbatim;
import dev.cinnabar.toolkit.internal.key.KeyText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes reads through Redis, the filter and other callers' loads, until each is answered or is the caller's to load. A method
 * that returns an operation has begun it, so the caller must run that at once.
 */
final class Reader {
    private static final Logger LOG = LoggerFactory.getLogger(Reader.class);

    /** After this many flights that brought nothing, a reader loads for itself. */
    private static final int MAX_WAITS = 3;

    private final CacheCore core;
    private final Counters counters;
    private final Codec<Object> codec;
    private final Map<String, Fetch> fetches = new ConcurrentHashMap<>();

    /** A read from Redis that is under way. It ends with what it means for the other reads of its key. */
    private record Fetch(LocalLevel.Ticket ticket, Caller caller, CompletableFuture<Consumer<Read>> found) {}

    Reader(CacheCore core, Codec<Object> codec) {
        this.core = core;
        this.codec = codec;
        counters = core.counters;
    }

    /** With no time to wait, the read may be left waiting. */
    Lazy<Read> resolve(Read read, @Nullable Moment since) {
        return (core.local.isLive() ? fetchTogether(read, since) : advance(List.of(read), true, since))
                .then(done -> goOn(read, since));
    }

    private Lazy<Read> goOn(Read read, @Nullable Moment since) {
        if (read.state == Read.State.OPEN) {
            return advance(List.of(read), true, since).then(done -> goOn(read, since));
        }
        return read.state == Read.State.WAITING && read.maxWaitNanos > 0
                ? await(read).then(done -> goOn(read, since))
                : Lazy.of(read);
    }

    /** Gets the key's lease if it is free now. The caller already has a value, so this is not counted as a read. */
    Lazy<Void> claim(Read read, Moment since) {
        read.waits = MAX_WAITS;
        read.counted = false;
        return advance(List.of(read), true, since);
    }

    /** Readers of a hot key share one round trip. With no notice since it began, its value is as good as a local hit. */
    private Lazy<Void> fetchTogether(Read read, @Nullable Moment since) {
        Fetch own = new Fetch(core.local.ticket(read.id), read.caller, new CompletableFuture<>());
        Fetch fetch = fetches.merge(
                read.id,
                own,
                (other, unused) -> other.ticket.sawTheSameAs(own.ticket) && !own.caller.isSameThreadAs(other.caller)
                        ? other
                        : own);
        if (!fetch.equals(own)) {
            return Lazy.step(fetch.found::join, fetch::found).then(found -> {
                found.accept(read);
                return Lazy.done();
            });
        }
        return Lazy.defer(() -> advance(List.of(read), true, since)).andFinally((done, failure) -> {
            fetches.remove(read.id, own);
            own.found.complete(forOthers(read));
            return Lazy.done();
        });
    }

    /** They get the read's value, or wait for the load that it is about to run or wait for. */
    private Consumer<Read> forOthers(Read read) {
        SharedValue kept = read.value == null ? null : read.kept;
        boolean stale = read.stale && kept != null;
        Flights.Flight flight = read.flight;
        if (!read.degraded && read.state == Read.State.ANSWERED && kept != null) {
            return other -> other.answer(kept.take(), counters.redisHits);
        }
        if (read.degraded || read.state == Read.State.ANSWERED || flight == null || read.othersNeedNotWait) {
            return other -> {};
        }
        return other -> {
            other.value = kept == null ? null : kept.take();
            other.stale = stale;
            waitFor(other, flight);
        };
    }

    /** Leaves no read open. Unless the caller {@code willLoad}, none waits or gets a grant. */
    Lazy<Void> advance(List<Read> reads, boolean willLoad, @Nullable Moment since) {
        core.requireOpen();
        List<Read> asked = new ArrayList<>(reads.size());
        // Sets of breakers, as bits: there is at most one for each of the 64 buckets.
        long consulted = 0;
        long permitted = 0;
        long nanos = core.redis.nanoTime();
        for (Read read : reads) {
            // The ticket comes first, since an invalidation becomes pending before it voids tickets.
            read.ticket = core.local.ticket(read.id, nanos);
            read.stale = false;
            read.degraded = false;
            read.failure = null;
            read.breaker = core.invalidator.isPending(read.id) ? Read.NO_BREAKER : core.redisBreakers.groupOf(read.id);
            if (read.breaker != Read.NO_BREAKER) {
                long bit = 1L << read.breaker;
                if ((consulted & bit) == 0 && core.redisBreakers.permits(read.breaker)) {
                    permitted |= bit;
                }
                consulted |= bit;
                if ((permitted & bit) != 0) {
                    asked.add(read);
                }
            }
        }
        long toReport = permitted;
        return ask(asked, willLoad, since)
                .then(
                        done -> {
                            report(asked, toReport);
                            for (Read read : reads) {
                                if (read.state == Read.State.OPEN) {
                                    degrade(
                                            read,
                                            willLoad,
                                            since,
                                            read.breaker != Read.NO_BREAKER
                                                    || core.redis.health().status() != Health.Status.UP);
                                }
                            }
                            return Lazy.done();
                        },
                        failure -> {
                            report(asked, toReport);
                            return Lazy.failed(failure);
                        });
    }

    private void report(List<Read> asked, long breakers) {
        long left = breakers;
        for (Read read : asked) {
            if ((left & (1L << read.breaker)) != 0) {
                left ^= 1L << read.breaker;
                core.redisBreakers.report(read.breaker, read.failure);
            }
        }
    }

    /** A read that Redis fails stays open, and the others go on. */
    private Lazy<Void> ask(List<Read> reads, boolean willLoad, @Nullable Moment since) {
        if (reads.isEmpty()) {
            return Lazy.done();
        } else if (reads.size() == 1) {
            Read read = reads.get(0);
            return readOne(read, willLoad)
                    .then(
                            observed -> settle(read, observed, willLoad)
                                    ? Lazy.done()
                                    : askForLeases(reads, willLoad, since),
                            failure -> {
                                if (failure instanceof UnavailableException
                                        || failure instanceof ServerErrorException) {
                                    fail(read, (CinnabarException) failure);
                                    return Lazy.done();
                                }
                                return Lazy.failed(failure);
                            });
        }
        List<List<Read>> groups = core.remote.groupByShard(reads);
        return Steps.each(() -> groups.stream().map(core.remote::read).toList()).then(outcomes -> {
            List<Read> unsettled = new ArrayList<>();
            for (int at = 0; at < groups.size(); at++) {
                settleGroup(groups.get(at), outcomes.get(at), willLoad, unsettled);
            }
            return unsettled.isEmpty() ? Lazy.done() : askForLeases(unsettled, willLoad, since);
        });
    }

    /** Each group has its own outcome, as its shard may fail alone. */
    private void settleGroup(
            List<Read> group,
            CompletableFuture<List<RedisLevel.Observed>> done,
            boolean willLoad,
            List<Read> unsettled) {
        try {
            List<RedisLevel.Observed> found = Redis.await(done);
            for (int at = 0; at < group.size(); at++) {
                if (!settle(group.get(at), found.get(at), willLoad)) {
                    unsettled.add(group.get(at));
                }
            }
        } catch (UnavailableException | ServerErrorException e) {
            group.forEach(read -> fail(read, e));
        }
    }

    private Lazy<Void> askForLeases(List<Read> unsettled, boolean willLoad, @Nullable Moment since) {
        return rejectUnknown(unsettled)
                .then(reads -> Steps.each(() -> reads.stream()
                                .map(read -> acquire(read, willLoad, since))
                                .toList())
                        .then(leaseReplies -> {
                            applyLeaseReplies(reads, leaseReplies, willLoad);
                            return Lazy.done();
                        }));
    }

    private void applyLeaseReplies(
            List<Read> reads, List<CompletableFuture<RedisLevel.LeaseReply>> done, boolean willLoad) {
        for (int at = 0; at < reads.size(); at++) {
            try {
                applyLeaseReply(reads.get(at), Redis.await(done.get(at)), willLoad);
            } catch (UnavailableException | ServerErrorException e) {
                fail(reads.get(at), e);
            }
        }
    }

    private CompletableFuture<RedisLevel.LeaseReply> acquire(Read read, boolean willLoad, @Nullable Moment since) {
        boolean heardNoWrite = since != null && core.local.heardNoWriteSince(read.id, since, null);
        return core.remote.acquire(read.id, willLoad, read.unreadable, since, heardNoWrite);
    }

    private Lazy<RedisLevel.Observed> readOne(Read read, boolean willLoad) {
        // Asking for the lease finds a value too, so a read that expects a miss starts there, unless that could
        // take a large value through the script.
        boolean skipRead = willLoad
                && core.settings.filter() == null
                && core.local.takeExpectedMiss(read.id)
                && !core.remote.storesLargeValues();
        return skipRead ? Lazy.of(new RedisLevel.Observed(null, 0)) : core.remote.read(read.id);
    }

    private void fail(Read read, CinnabarException failure) {
        read.failure = failure;
        core.reportFailedRead(failure);
    }

    /** Returns false if the read needs a lease: to load, or to refresh the answer that it now has. */
    private boolean settle(Read read, RedisLevel.Observed observed, boolean willLoad) {
        Stored entry = observed.entry();
        if (entry == null) {
            return false;
        }
        long now = observed.nowMicros();
        long leasedFor = entry.lease().endMicros() - now;
        if (entry.hasAnswer()) {
            if (!decode(read, entry)) {
                return false;
            }
            if (now < entry.expiresAt()) {
                read.answer(read.value, counters.redisHits);
                long unseenMicros = restartIdleTime(read, entry);
                if (now < entry.refreshAt() && read.kept != null) {
                    core.local.keep(
                            read.key,
                            read.id,
                            requireNonNull(read.ticket),
                            codec,
                            read.kept,
                            entry,
                            Math.min(entry.refreshAt() - now, unseenMicros));
                }
                return now < entry.refreshAt() || leasedFor > 0 || !willLoad;
            }
            read.stale =
                    read.value != null && !core.settings.expiry().staleIfError().isZero();
        }
        read.othersNeedNotWait = entry.lastLoadGaveUp(now);
        if (leasedFor <= 0) {
            return false;
        }
        if (willLoad && read.waits < MAX_WAITS && !read.othersNeedNotWait) {
            waitFor(read, core.flights.join(read.id, entry.lease(), leasedFor * 1000));
        } else {
            miss(read);
        }
        return true;
    }

    /** Returns how long reads may now go on without Redis seeing them. Absence is not kept longer for being read. */
    private long restartIdleTime(Read read, Stored entry) {
        long micros;
        try {
            micros = core.settings.expiry().idleMicros(read.key, read.value);
        } catch (RuntimeException e) {
            LOG.debug("The cache {} could not work out an entry's time to idle", core.settings.name(), e);
            return 0;
        }
        long allowed = Expiry.unseenMicros(micros);
        if (micros == Expiry.NO_IDLE_TIME || micros <= 0 || read.value == null) {
            return allowed;
        }
        long nanos = requireNonNull(read.ticket).nanos();
        long used = core.idleRenewals.microsSince(entry.version(), nanos);
        if (used < allowed / 2) {
            return allowed - used;
        }
        core.idleRenewals.add(entry.version(), nanos);
        core.remote.keepFor(read.id, micros);
        return allowed;
    }

    private boolean decode(Read read, Stored entry) {
        try {
            Object value = entry.decode(codec);
            // Without a local level nobody else gets this object, so it needs no copy.
            SharedValue kept = core.local.isLive() ? SharedValue.of(value, codec, core.settings) : null;
            read.value = kept == null ? value : kept.take();
            read.kept = kept;
            return true;
        } catch (RuntimeException e) {
            LOG.debug("The cache {} cannot read an entry, and will replace it", core.settings.name(), e);
            counters.unreadableEntries.increment();
            read.unreadable = entry;
            return false;
        }
    }

    /** Returns the reads that the filter has not answered. */
    private Lazy<List<Read>> rejectUnknown(List<Read> unsettled) {
        BloomFilter filter = core.settings.filter();
        if (filter == null) {
            return Lazy.of(unsettled);
        }
        List<String> ids = unsettled.stream()
                .filter(read -> read.state == Read.State.OPEN)
                .flatMap(Reader::filterIds)
                .toList();
        return Steps.<Set<String>>blocking(core.redis, () -> new HashSet<>(filter.mightContainAll(ids)))
                .recover(NotSentException.class, unasked -> Lazy.of(new HashSet<>(ids)))
                .map(passed -> {
                    List<Read> left = new ArrayList<>();
                    for (Read read : unsettled) {
                        if (read.state == Read.State.OPEN && filterIds(read).noneMatch(passed::contains)) {
                            read.answer(null, counters.filterRejections);
                        } else {
                            left.add(read);
                        }
                    }
                    return left;
                });
    }

    /** Writes add a key's text in the cache. A rebuild adds its text in the filter, which for a few keys is another. */
    private static Stream<String> filterIds(Read read) {
        try {
            return Stream.of(read.id, KeyText.of(Verbatim.sourceOf(read.key))).distinct();
        } catch (IllegalArgumentException notAnId) {
            return Stream.of(read.id);
        }
    }

    private void applyLeaseReply(Read read, RedisLevel.LeaseReply leaseReply, boolean willLoad) {
        if (read.state == Read.State.OPEN) {
            read.stale = false;
            settle(read, leaseReply.observed(), willLoad);
        }
        RedisLevel.Grant grant = leaseReply.grant();
        if (grant != null) {
            read.grant = grant;
            read.flight = core.flights.start(
                    read.caller, grant.lease(), core.settings.loadLease().toNanos());
        }
        if (read.state == Read.State.OPEN) {
            if (leaseReply.outdated()) {
                counters.droppedFills.increment();
            }
            miss(read);
        }
    }

    private void degrade(Read read, boolean willLoad, @Nullable Moment since, boolean redisIsDown) {
        read.degraded = true;
        if (read.waits == 0) {
            counters.degradedReads.increment();
        }
        var fallback = core.settings.fallback();
        if (willLoad && redisIsDown && fallback != null) {
            read.answer(fallback.apply(read.key), counters.misses);
        } else if (willLoad && since == null && read.waits < MAX_WAITS) {
            Flights.Joined joined = core.flights.startOrJoin(
                    read.caller, read.id, core.settings.loadLease().toNanos());
            if (joined.own()) {
                read.flight = joined.flight();
                miss(read);
            } else {
                waitFor(read, joined.flight());
            }
        } else {
            miss(read);
        }
    }

    private void waitFor(Read read, Flights.Flight flight) {
        if (flight.isLoadedBy(read.caller) && read.maxWaitNanos > 0) {
            miss(read); // It would wait for itself.
        } else {
            read.flight = flight;
            read.state = Read.State.WAITING;
        }
    }

    private void miss(Read read) {
        read.state = Read.State.MISSED;
        read.count(counters.misses);
    }

    /** Waits for the read's flight, and leaves the read answered or open. */
    Lazy<Void> await(Read read) {
        Flights.Flight flight = requireNonNull(read.flight);
        return flight.await(read.caller, read.maxWaitNanos - (System.nanoTime() - read.startNanos))
                .then(outcome -> afterFlight(read, flight, outcome));
    }

    private Lazy<Void> afterFlight(Read read, Flights.Flight flight, Flights.Outcome outcome) {
        read.flight = null;
        read.waits = outcome.gaveUp() ? MAX_WAITS : read.waits + 1;
        read.state = Read.State.OPEN;
        boolean recentEnough = !read.degraded || flight.startNanos - read.startNanos > 0;
        if (outcome.failure() != null && recentEnough) {
            if (!read.stale) {
                return Lazy.failed(outcome.failure());
            }
            counters.staleServed.increment();
            read.answer(read.value, counters.sharedLoads);
        } else if (outcome.codec() == codec && recentEnough) {
            read.answer(outcome.value().take(), counters.sharedLoads);
        } else {
            LocalLevel.Entry entry = core.local.find(read.key, codec);
            if (entry != null) {
                read.answer(entry.take(), counters.localHits);
            }
        }
        return Lazy.done();
    }
}
