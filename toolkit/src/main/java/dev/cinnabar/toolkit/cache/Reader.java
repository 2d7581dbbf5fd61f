package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes reads through Redis, the filter and other callers' flights, until each is answered or is the caller's to load. */
final class Reader {
    private static final Logger LOG = LoggerFactory.getLogger(Reader.class);

    /** After this many flights that brought nothing, a reader loads for itself. */
    private static final int MAX_WAITS = 3;

    private final CacheCore core;
    private final Counters counters;
    private final Codec<?> codec;
    private final Map<String, Fetch> fetches = new ConcurrentHashMap<>();

    /** A trip to Redis that is under way. It ends with what it means for the other reads of its key. */
    private record Fetch(LocalLevel.Ticket ticket, Thread thread, CompletableFuture<Consumer<Read>> found) {}

    Reader(CacheCore core, Codec<?> codec) {
        this.core = core;
        this.codec = codec;
        counters = core.counters;
    }

    Read resolve(Object key, @Nullable Moment since) {
        Read read = new Read(key);
        if (core.local.isLive()) {
            fetchTogether(read, since);
        }
        while (read.state == Read.State.OPEN || read.state == Read.State.WAITING) {
            if (read.state == Read.State.OPEN) {
                advance(List.of(read), true, since);
            } else {
                await(read);
            }
        }
        return read;
    }

    /** Gets the key's lease if it is free now. The caller already has a value, so this is not counted as a read. */
    Read claim(Object key, Moment since) {
        Read read = new Read(key);
        read.waits = MAX_WAITS;
        read.counted = false;
        advance(List.of(read), true, since);
        return read;
    }

    /** Readers of a hot key share one trip. With no notice since it began, its value is as good as a local hit. */
    private void fetchTogether(Read read, @Nullable Moment since) {
        Fetch own = new Fetch(core.local.ticket(read.id), Thread.currentThread(), new CompletableFuture<>());
        Fetch fetch = fetches.merge(
                read.id,
                own,
                (other, unused) -> other.ticket.sawTheSameAs(own.ticket) && other.thread != own.thread ? other : own);
        if (!fetch.equals(own)) {
            fetch.found.join().accept(read);
            return;
        }
        try {
            advance(List.of(read), true, since);
        } finally {
            fetches.remove(read.id, own);
            own.found.complete(forOthers(read));
        }
    }

    /** They get the read's value, or wait for the load that it is about to run or wait for. */
    private Consumer<Read> forOthers(Read read) {
        Object value = read.value;
        boolean stale = read.stale;
        Flights.Flight flight = read.flight;
        if (!read.degraded && read.state == Read.State.ANSWERED && value != null) {
            return other -> other.answer(value, counters.redisHits);
        }
        if (read.degraded || read.state == Read.State.ANSWERED || flight == null) {
            return other -> {};
        }
        return other -> {
            other.value = value;
            other.stale = stale;
            waitFor(other, flight);
        };
    }

    /** Leaves no read open. Unless the caller {@code willLoad}, none waits or gets a grant. */
    void advance(List<Read> reads, boolean willLoad, @Nullable Moment since) {
        core.requireOpen();
        List<Read> asked = new ArrayList<>(reads.size());
        List<LocalLevel.Ticket> tickets = new ArrayList<>(reads.size());
        for (Read read : reads) {
            // The ticket comes first, since an invalidation becomes pending before it voids tickets.
            LocalLevel.Ticket ticket = core.local.ticket(read.id);
            read.stale = false;
            read.degraded = false;
            if (!core.invalidator.isPending(read.id)) {
                asked.add(read);
                tickets.add(ticket);
            }
        }
        boolean redisIsDown = !asked.isEmpty() && !tryRedis(asked, tickets, willLoad, since);
        for (Read read : reads) {
            if (read.state == Read.State.OPEN) {
                degrade(
                        read,
                        willLoad,
                        since,
                        redisIsDown || core.redis.health().status() != Health.Status.UP);
            }
        }
    }

    private boolean tryRedis(
            List<Read> reads, List<LocalLevel.Ticket> tickets, boolean willLoad, @Nullable Moment since) {
        if (!core.redisBreaker.tryAcquirePermission()) {
            return false;
        }
        CinnabarException failure = null;
        try {
            ask(reads, tickets, willLoad, since);
        } catch (UnavailableException | ServerErrorException e) {
            LOG.debug("The cache {} reads without Redis", core.settings.name(), e);
            failure = e;
        } finally {
            if (failure == null) {
                core.redisBreaker.onSuccess(0, NANOSECONDS);
            } else {
                core.redisBreaker.onError(0, NANOSECONDS, failure);
            }
        }
        return failure == null;
    }

    private void ask(List<Read> reads, List<LocalLevel.Ticket> tickets, boolean willLoad, @Nullable Moment since) {
        List<String> ids = new ArrayList<>(reads.size());
        reads.forEach(read -> ids.add(read.id));
        // Asking for the lease finds a value too, so a read that expects a miss starts there, unless that could
        // take a large value through the script.
        boolean skipRead = willLoad
                && ids.size() == 1
                && core.settings.filter() == null
                && core.local.takeExpectedMiss(ids.get(0))
                && !core.remote.storesLargeValues();
        List<RedisLevel.Sighting> sightings =
                skipRead ? List.of(new RedisLevel.Sighting(null, 0)) : core.remote.read(ids);
        Map<Read, LocalLevel.Ticket> unsettled = new LinkedHashMap<>();
        for (int index = 0; index < reads.size(); index++) {
            if (!settle(reads.get(index), tickets.get(index), sightings.get(index), willLoad)) {
                unsettled.put(reads.get(index), tickets.get(index));
            }
        }
        if (unsettled.isEmpty()) {
            return;
        }
        rejectUnknown(unsettled.keySet());
        Map<Read, CompletableFuture<RedisLevel.Verdict>> verdicts = new LinkedHashMap<>();
        unsettled
                .keySet()
                .forEach(read -> verdicts.put(read, core.remote.acquire(read.id, willLoad, read.unreadable, since)));
        RuntimeException failure = null;
        for (var verdict : verdicts.entrySet()) {
            try {
                obey(
                        verdict.getKey(),
                        requireNonNull(unsettled.get(verdict.getKey())),
                        Redis.await(verdict.getValue()),
                        willLoad);
            } catch (UnavailableException | ServerErrorException e) {
                failure = e; // The other keys' grants must still reach their reads.
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Returns false if the read needs a lease: to load, or to refresh the answer that it now has. */
    private boolean settle(Read read, LocalLevel.Ticket ticket, RedisLevel.Sighting sighting, boolean willLoad) {
        Stored entry = sighting.entry();
        if (entry == null) {
            return false;
        }
        long now = sighting.nowMicros();
        long leasedFor = entry.lease().endMicros() - now;
        if (entry.hasAnswer()) {
            if (!decode(read, entry)) {
                return false;
            }
            if (now < entry.expiresAt()) {
                read.answer(read.value, counters.redisHits);
                if (now < entry.refreshAt()) {
                    core.local.keep(read.key, read.id, ticket, codec, read.value, entry, entry.refreshAt() - now);
                }
                return now < entry.refreshAt() || leasedFor > 0 || !willLoad;
            }
            read.stale = read.value != null && !core.settings.staleIfError().isZero();
        }
        if (leasedFor <= 0) {
            return false;
        }
        if (willLoad && read.waits < MAX_WAITS) {
            waitFor(read, core.flights.join(read.id, entry.lease(), leasedFor * 1000));
        } else {
            miss(read);
        }
        return true;
    }

    private boolean decode(Read read, Stored entry) {
        try {
            read.value = entry.decode(codec);
            return true;
        } catch (RuntimeException e) {
            LOG.debug("The cache {} cannot read an entry, and will replace it", core.settings.name(), e);
            counters.unreadableEntries.increment();
            read.unreadable = entry;
            return false;
        }
    }

    private void rejectUnknown(Set<Read> unsettled) {
        BloomFilter filter = core.settings.filter();
        if (filter == null) {
            return;
        }
        List<Read> missing =
                unsettled.stream().filter(read -> read.state == Read.State.OPEN).toList();
        Set<String> passed = new HashSet<>(
                filter.mightContainAll(missing.stream().map(read -> read.id).toList()));
        for (Read read : missing) {
            if (!passed.contains(read.id)) {
                read.answer(null, counters.filterRejections);
                unsettled.remove(read);
            }
        }
    }

    private void obey(Read read, LocalLevel.Ticket ticket, RedisLevel.Verdict verdict, boolean willLoad) {
        if (read.state == Read.State.OPEN) {
            read.stale = false;
            settle(read, ticket, verdict.sighting(), willLoad);
        }
        RedisLevel.Grant grant = verdict.grant();
        if (grant != null) {
            read.grant = grant;
            read.flight =
                    core.flights.fly(grant.lease(), core.settings.loadLease().toNanos());
        }
        if (read.state == Read.State.OPEN) {
            if (verdict.outdated()) {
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
            Flights.Boarding boarding =
                    core.flights.flyOrJoin(read.id, core.settings.loadLease().toNanos());
            if (boarding.own()) {
                read.flight = boarding.flight();
                miss(read);
            } else {
                waitFor(read, boarding.flight());
            }
        } else {
            miss(read);
        }
    }

    private void waitFor(Read read, Flights.Flight flight) {
        if (flight.isFlownByCaller()) {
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
    void await(Read read) {
        Flights.Flight flight = requireNonNull(read.flight);
        Flights.Landing landing = flight.await();
        read.flight = null;
        read.waits++;
        read.state = Read.State.OPEN;
        boolean recentEnough = !read.degraded || flight.startNanos - read.startNanos > 0;
        if (landing.failure() != null && recentEnough) {
            if (!read.stale) {
                throw landing.failure();
            }
            counters.staleServed.increment();
            read.answer(read.value, counters.sharedLoads);
        } else if (landing.codec() == codec && recentEnough) {
            read.answer(landing.value(), counters.sharedLoads);
        } else {
            LocalLevel.Entry entry = core.local.find(read.key, codec);
            if (entry != null) {
                read.answer(entry.value, counters.localHits);
            }
        }
    }
}
