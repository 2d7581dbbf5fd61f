package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores values in both levels: those that a loader returned, and those that are put. */
final class Writer {
    private final CacheCore core;
    private final CacheSettings settings;
    private final Codec<Object> codec;
    private final Expiry expiry;

    /** Without a life, the value is not to be cached. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Encoded(SharedValue value, List<String> tags, byte[] body, Expiry.@Nullable Life life) {}

    /** A loaded value on its way to Redis. */
    private record Fill(
            Read read, RedisLevel.Grant grant, LocalLevel.Ticket ticket, Encoded encoded, Flights.Outcome outcome) {}

    Writer(CacheCore core, Codec<Object> codec, Expiry expiry) {
        this.expiry = expiry;
        this.core = core;
        this.codec = codec;
        settings = core.settings;
    }

    /** Null if the codec refuses the value. */
    private @Nullable Encoded encode(Object key, String id, @Nullable Object value) {
        List<String> tags = tagsOf(key, id, value);
        if (value == null) {
            return new Encoded(SharedValue.ABSENT, tags, Stored.body(null, tags), expiry.newLife(key, null));
        }
        try {
            byte[] body = Stored.body(codec.encode(value), tags);
            // The caller goes on to use its value, so the cache keeps what another instance would read.
            SharedValue kept = settings.sharesMutableValues() || codec.isImmutable(value)
                    ? new SharedValue(value, null)
                    : SharedValue.of(new Stored(body).decode(codec), codec, settings);
            return new Encoded(kept, tags, body, expiry.newLife(key, value));
        } catch (RuntimeException e) {
            core.reportUnstorable(value, e);
            return null;
        }
    }

    private List<String> tagsOf(Object key, String id, @Nullable Object value) {
        var tagger = settings.tagger();
        List<String> own = tagger == null || value == null ? List.of() : List.copyOf(tagger.apply(key, value));
        String tenants = CacheKeyText.tenantTagIn(id);
        return tenants == null
                ? own
                : Stream.concat(Stream.of(tenants), own.stream()).toList();
    }

    @Nullable
    SharedValue snapshot(@Nullable Object value) {
        try {
            return value == null || codec.isImmutable(value)
                    ? new SharedValue(value, null)
                    : new SharedValue(codec.copy(value), codec);
        } catch (RuntimeException e) {
            core.reportUnstorable(requireNonNull(value), e);
            return null;
        }
    }

    private void keep(Object key, String id, LocalLevel.Ticket ticket, Encoded encoded) {
        if (!core.invalidator.isPending(id)) {
            core.local.keep(
                    key,
                    id,
                    ticket,
                    codec,
                    encoded.value,
                    new Stored(encoded.body),
                    requireNonNull(encoded.life).localFor());
        }
    }

    /** Ends each read's lease and flight with its value, in one round trip. Returns how many values were cached. */
    Lazy<Integer> fill(List<Read> reads, List<?> values) {
        List<Fill> fills = new ArrayList<>(reads.size());
        for (int index = 0; index < reads.size(); index++) {
            prepare(reads.get(index), values.get(index), fills);
        }
        if (fills.isEmpty()) {
            return Lazy.of(0);
        }
        return Steps.each(() -> fills.stream().map(this::send).toList()).map(outcomes -> {
            int cached = 0;
            for (int index = 0; index < fills.size(); index++) {
                cached += finish(fills.get(index), outcomes.get(index)) ? 1 : 0;
            }
            return cached;
        });
    }

    /** Ends the read's lease and flight, whatever happens. */
    Lazy<Boolean> fill(Read read, @Nullable Object value) {
        return Lazy.defer(() -> fill(List.of(read), Collections.singletonList(value)))
                .andFinally((cached, failure) -> {
                    release(read, Flights.Outcome.LOOK_AGAIN);
                    return Lazy.done();
                })
                .map(cached -> cached == 1);
    }

    /** Ends the read at once if there is nothing to store. */
    private void prepare(Read read, @Nullable Object value, List<Fill> fills) {
        RedisLevel.Grant grant = read.grant;
        Encoded encoded = grant == null && read.flight == null ? null : encode(read.key, read.id, value);
        if (encoded == null) {
            release(read, Flights.Outcome.GAVE_UP);
            return;
        }
        Flights.Outcome outcome = Flights.Outcome.of(codec, encoded.value);
        if (grant == null) {
            release(read, outcome);
        } else if (encoded.life == null) {
            // Waiting readers get only untagged absence: no script has checked the tags, and a value has expired
            // already.
            release(read, value == null && encoded.tags.isEmpty() ? outcome : Flights.Outcome.GAVE_UP);
        } else {
            fills.add(new Fill(read, grant, core.local.ticket(read.id), encoded, outcome));
        }
    }

    private CompletableFuture<Boolean> send(Fill fill) {
        CompletableFuture<Boolean> stored =
                core.remote.fill(fill.read.id, fill.grant, fill.encoded.body, requireNonNull(fill.encoded.life));
        fill.read.grant = null;
        return stored;
    }

    private boolean finish(Fill fill, CompletableFuture<Boolean> stored) {
        boolean cached = false;
        try {
            cached = Redis.await(stored);
            if (cached) {
                keep(fill.read.key, fill.read.id, fill.ticket, fill.encoded);
            } else {
                core.counters.droppedFills.increment();
            }
        } catch (CinnabarException e) {
            core.reportFailedFill(e);
        }
        // The waiting readers checked that the key was not invalidated, but only the fill can check its tags.
        release(fill.read, cached || fill.encoded.tags.isEmpty() ? fill.outcome : Flights.Outcome.LOOK_AGAIN);
        return cached;
    }

    /** Ends what the read still has of a lease and a flight. It does not wait for Redis. */
    void release(Read read, Flights.Outcome outcome) {
        RedisLevel.Grant grant = read.grant;
        Flights.Flight flight = read.flight;
        read.grant = null;
        read.flight = null;
        if (grant != null) {
            var unused = core.remote.release(read.id, grant, outcome.gaveUp());
        }
        if (flight != null) {
            flight.complete(outcome);
        }
    }

    /** Returns whether Redis confirmed it; with {@link RedisLevel.PutMode#IF_ABSENT}, whether the key had no value. */
    Lazy<Boolean> put(Caller caller, Object key, @Nullable Object value, Moment since, RedisLevel.PutMode mode) {
        String id = CacheKeyText.of(key);
        List<Target> target = List.of(Target.key(id));
        boolean ifAbsent = mode == RedisLevel.PutMode.IF_ABSENT;
        Encoded encoded;
        try {
            encoded = encode(key, id, value);
        } catch (RuntimeException e) {
            // The database has changed all the same.
            return core.invalidator.invalidate(caller, target).then(confirmed -> Lazy.failed(e));
        }
        Expiry.Life life = encoded == null ? null : encoded.life;
        if (encoded == null || life == null) {
            return ifAbsent ? Lazy.of(true) : core.invalidator.invalidate(caller, target);
        }
        if (!ifAbsent) {
            core.invalidator.repeatLater(target);
        }
        LocalLevel.Ticket ticket = core.local.ticket(id);
        boolean heardNoWrite =
                core.local.heardNoWriteSince(id, since, mode == RedisLevel.PutMode.WITHIN_WINDOW ? caller : null);
        core.local.noteOwnWrite(target.get(0), caller);
        return core.invalidator
                .tellFilter(target)
                .then(told -> core.remote.put(caller, id, encoded.body, life, since, mode, heardNoWrite))
                .then(outcome -> Lazy.of(finishPut(key, id, ticket, encoded, outcome)), failure -> {
                    if (failure instanceof CinnabarException e) {
                        core.invalidator.failed(Target.key(id), e);
                        return Lazy.of(ifAbsent);
                    }
                    return Lazy.failed(failure);
                });
    }

    private boolean finishPut(
            Object key, String id, LocalLevel.Ticket ticket, Encoded encoded, RedisLevel.PutOutcome outcome) {
        if (outcome == RedisLevel.PutOutcome.PRESENT) {
            return false;
        }
        LocalLevel.Ticket afterWrite = core.local.overwrite(id, ticket);
        if (outcome == RedisLevel.PutOutcome.STORED) {
            keep(key, id, afterWrite, encoded);
        } else {
            core.local.expectMiss(id);
            core.counters.droppedFills.increment();
        }
        return true;
    }
}
