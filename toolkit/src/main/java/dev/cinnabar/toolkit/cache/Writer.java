package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.internal.KeyText;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores values in both levels: those that a loader returned, and those that are put. */
final class Writer {
    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);

    private final CacheCore core;
    private final CacheSettings settings;
    private final Codec<Object> codec;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Encoded(@Nullable Object value, List<String> tags, byte[] body, CacheSettings.Life life) {}

    interface Fill {
        /** Waits for Redis, and returns whether the value was cached. */
        boolean await();
    }

    Writer(CacheCore core, Codec<Object> codec) {
        this.core = core;
        this.codec = codec;
        settings = core.settings;
    }

    private Encoded encode(Object key, @Nullable Object value) {
        var tagger = settings.tagger();
        List<String> tags = value == null || tagger == null ? List.of() : List.copyOf(tagger.apply(key, value));
        return new Encoded(
                value,
                tags,
                Stored.body(value == null ? null : codec.encode(value), tags),
                settings.newLife(value == null));
    }

    private void keep(Object key, String id, LocalLevel.Ticket ticket, Encoded encoded) {
        if (!core.invalidator.isPending(id)) {
            core.local.keep(key, id, ticket, codec, encoded.value, new Stored(encoded.body), encoded.life.refreshIn());
        }
    }

    /** Ends the read's lease and flight with a value. */
    Fill beginFill(Read read, @Nullable Object value) {
        RedisLevel.Grant grant = read.grant;
        Flights.Landing landing = new Flights.Landing(codec, value, null);
        if (grant == null || (value == null && settings.absenceLifetime().isZero())) {
            release(read, landing);
            return () -> false;
        }
        Encoded encoded = encode(read.key, value);
        LocalLevel.Ticket ticket = core.local.ticket(read.id);
        CompletableFuture<Boolean> stored = core.remote.fill(read.id, grant, encoded.body, encoded.life);
        read.grant = null;
        return () -> {
            boolean cached = false;
            try {
                cached = Redis.await(stored);
                if (cached) {
                    keep(read.key, read.id, ticket, encoded);
                } else {
                    core.counters.droppedFills.increment();
                }
            } catch (CinnabarException e) {
                LOG.debug("The cache {} could not store a loaded value", settings.name(), e);
            }
            // Those who joined saw that the key was not invalidated, but could not know of its tags.
            release(read, cached || encoded.tags.isEmpty() ? landing : Flights.Landing.LOOK_AGAIN);
            return cached;
        };
    }

    /** Ends what the read still has of a lease and a flight. It does not wait for Redis. */
    void release(Read read, Flights.Landing landing) {
        RedisLevel.Grant grant = read.grant;
        Flights.Flight flight = read.flight;
        read.grant = null;
        read.flight = null;
        if (grant != null) {
            var unused = core.remote.release(read.id, grant);
        }
        if (flight != null) {
            flight.land(landing);
        }
    }

    boolean put(Object key, @Nullable Object value, Moment since, boolean sinceIsExact) {
        String id = KeyText.of(key);
        List<Target> target = List.of(Target.key(id));
        if (value == null && settings.absenceLifetime().isZero()) {
            return core.invalidator.invalidate(target);
        }
        Encoded encoded;
        try {
            encoded = encode(key, value);
        } catch (RuntimeException e) {
            core.invalidator.invalidate(target); // The database has changed all the same.
            throw e;
        }
        core.invalidator.repeatLater(target);
        LocalLevel.Ticket ticket = core.local.ticket(id);
        boolean stored;
        try {
            BloomFilter filter = settings.filter();
            if (filter != null) {
                filter.add(id);
            }
            stored = core.remote.put(id, encoded.body, encoded.life, since, sinceIsExact);
        } catch (CinnabarException e) {
            core.invalidator.failed(Target.key(id), e);
            return false;
        }
        ticket = core.local.overwrite(id, ticket);
        if (stored) {
            keep(key, id, ticket, encoded);
        } else {
            core.local.expectMiss(id);
            core.counters.droppedFills.increment();
        }
        return true;
    }
}
