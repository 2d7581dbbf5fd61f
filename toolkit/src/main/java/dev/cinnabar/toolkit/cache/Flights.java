package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Single flight: the loads in progress that callers in this process wait for. A flight is named by its lease, so a reader joins only a load
 * that Redis showed to be valid after the read began. Without Redis it is named by its key, and serves only the readers
 * that came before it began.
 */
final class Flights {
    private static final long FIRST_POLL_MICROS = 200;
    private static final long LATEST_FIRST_POLL_MICROS = 2_000;
    private static final long LONGEST_POLL_MICROS = 50_000;

    private final Map<Object, Flight> running = new ConcurrentHashMap<>();
    private final Redis redis;
    private final RedisLevel remote;

    /** How a flight ended: with a value in the form of this codec, with a failure, or with neither. */
    record Outcome(
            @Nullable Codec<?> codec,
            SharedValue value,
            @Nullable Exception failure,
            boolean gaveUp) {
        static final Outcome LOOK_AGAIN = new Outcome(null, SharedValue.ABSENT, null, false);

        /** The load gave no value to share. The next one may give none either, so its readers do not wait again. */
        static final Outcome GAVE_UP = new Outcome(null, SharedValue.ABSENT, null, true);

        static Outcome of(Codec<?> codec, SharedValue value) {
            return new Outcome(codec, value, null, false);
        }

        static Outcome failed(Exception failure) {
            return new Outcome(null, SharedValue.ABSENT, failure, false);
        }
    }

    final class Flight {
        final long startNanos = System.nanoTime();
        private final Object name;
        private final long endNanos;
        private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
        private final AtomicBoolean polled = new AtomicBoolean();
        private volatile @Nullable Caller loader;

        private Flight(Object name, long lifeNanos) {
            this.name = name;
            endNanos = startNanos + lifeNanos;
        }

        boolean isLoadedBy(Caller caller) {
            return caller.isSameThreadAs(loader);
        }

        void complete(Outcome result) {
            running.remove(name, this);
            outcome.complete(result);
        }

        /** Waits until the load, its lease or the caller's limit ends. */
        Lazy<Outcome> await(Caller caller, long limitNanos) {
            long leaseNanos = endNanos - System.nanoTime();
            return caller.waitFor(redis, outcome, Math.min(limitNanos, leaseNanos))
                    .map(woken -> {
                        if (!outcome.isDone() && limitNanos < leaseNanos) {
                            return Outcome.GAVE_UP;
                        }
                        running.remove(name, this);
                        return outcome.getNow(Outcome.LOOK_AGAIN);
                    });
        }
    }

    Flights(Redis redis, RedisLevel remote) {
        this.redis = redis;
        this.remote = remote;
    }

    Flight start(Caller caller, Stored.Lease lease, long lifeNanos) {
        Flight flight = running.computeIfAbsent(lease, name -> new Flight(name, lifeNanos));
        flight.loader = caller;
        return flight;
    }

    /** If the load is another instance's, one poll watches it for all who wait here. */
    Flight join(String id, Stored.Lease lease, long lifeNanos) {
        Flight flight = running.computeIfAbsent(lease, name -> new Flight(name, lifeNanos));
        if (flight.polled.compareAndSet(false, true)) {
            pollAfter(firstPollMicros(), flight, id, lease);
        }
        return flight;
    }

    /** With several loads under way each takes longer, and early polls would only add to the work. */
    private long firstPollMicros() {
        long flights = running.size();
        return Math.min(LATEST_FIRST_POLL_MICROS, FIRST_POLL_MICROS * flights * flights);
    }

    private void pollAfter(long micros, Flight flight, String id, Stored.Lease lease) {
        if (flight.loader != null || flight.outcome.isDone()) {
            return;
        }
        Runnable poll = () -> {
            var unused = remote.stillLeased(id, lease).whenComplete((leased, failure) -> {
                if (failure == null && leased && flight.endNanos - System.nanoTime() > 0) {
                    pollAfter(Math.min(LONGEST_POLL_MICROS, 2 * micros), flight, id, lease);
                } else if (flight.loader == null) {
                    flight.complete(Outcome.LOOK_AGAIN);
                }
            });
        };
        try {
            var unused = redis.scheduler().schedule(poll, micros, MICROSECONDS);
        } catch (RejectedExecutionException closed) {
            flight.complete(Outcome.LOOK_AGAIN);
        }
    }

    /** Starts the key's flight without Redis and returns it as {@code own}, or returns the one that is running. */
    Joined startOrJoin(Caller caller, String id, long lifeNanos) {
        Flight fresh = new Flight(id, lifeNanos);
        fresh.loader = caller;
        Flight other = running.putIfAbsent(id, fresh);
        return other == null ? new Joined(fresh, true) : new Joined(other, false);
    }

    record Joined(Flight flight, boolean own) {}
}
