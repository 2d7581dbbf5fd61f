package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The kinds of {@link Lookup}. */
final class Lookups {
    private Lookups() {}

    /** A hit, or a miss without the right to fill. */
    record Settled<V>(boolean isHit, @Nullable V value) implements Lookup<V> {
        @Override
        public boolean hasStaleValue() {
            return false;
        }

        @Override
        public boolean fill(@Nullable V loaded) {
            return false;
        }

        @Override
        public void close() {}
    }

    /** A miss that holds a place among the concurrent loads until it is filled or closed, or its lease ends. */
    static final class Miss<V> implements FrameworkCache.Lease<V> {
        private final CacheCore core;
        private final Writer writer;
        private final Read read;
        private final @Nullable V staleValue;
        private final long startNanos = System.nanoTime();
        private final LoadLimiter.Permit permit;
        private final AtomicBoolean ended = new AtomicBoolean();
        private final Future<?> expiry;

        Miss(CacheCore core, Writer writer, Read read, LoadLimiter.Permit permit, @Nullable V staleValue) {
            this.permit = permit;
            this.core = core;
            this.writer = writer;
            this.read = read;
            this.staleValue = staleValue;
            Flights.Flight flight = read.flight;
            expiry = core.redis
                    .scheduler()
                    .schedule(
                            () -> {
                                permit.release();
                                if (flight != null) {
                                    flight.complete(Flights.Outcome.LOOK_AGAIN);
                                }
                            },
                            core.settings.loadLease().toNanos(),
                            NANOSECONDS);
        }

        private boolean end() {
            expiry.cancel(false);
            permit.release();
            return ended.compareAndSet(false, true);
        }

        @Override
        public boolean isHit() {
            return false;
        }

        @Override
        public @Nullable V value() {
            return staleValue;
        }

        @Override
        public boolean hasStaleValue() {
            return staleValue != null;
        }

        @Override
        public boolean isRefresh() {
            return read.state == Read.State.ANSWERED;
        }

        @Override
        public boolean fill(@Nullable V value) {
            return filling(value).await();
        }

        @Override
        public CompletableFuture<Boolean> fillAsync(@Nullable V value) {
            return core.redis.start(filling(value));
        }

        private Lazy<Boolean> filling(@Nullable V value) {
            if (!end()) {
                return Lazy.of(false);
            }
            core.counters.loads.record(System.nanoTime() - startNanos);
            return writer.fill(read, value);
        }

        @Override
        public void cancel() {
            if (end()) {
                writer.release(read, Flights.Outcome.LOOK_AGAIN);
            }
        }

        @Override
        public void close() {
            if (end()) {
                writer.release(read, Flights.Outcome.GAVE_UP);
            }
        }
    }
}
