package dev.cinnabar.toolkit.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/**
 * A client's meters, kept in plain adders that a registry reads when it likes. Look a meter up once and keep it. Tags
 * are name and value pairs; meters live as long as the client, so never tag by a key or a subject.
 */
public final class Metrics {
    private final Map<Id, Object> meters = new LinkedHashMap<>();
    private final List<BiConsumer<Id, Object>> watchers = new ArrayList<>();

    /** A meter's full name and tags. */
    public record Id(String name, List<String> tags) {}

    /** A count of events and their total time. */
    public static final class Timer {
        private final LongAdder count = new LongAdder();
        private final LongAdder totalNanos = new LongAdder();

        public void record(long nanos) {
            count.increment();
            totalNanos.add(nanos);
        }

        public long count() {
            return count.sum();
        }

        public long totalNanos() {
            return totalNanos.sum();
        }
    }

    private static final class Gauge implements DoubleSupplier {
        private volatile DoubleSupplier source = () -> Double.NaN;

        @Override
        public double getAsDouble() {
            return source.getAsDouble();
        }
    }

    Metrics() {}

    /** The counter {@code cinnabar.<name>}; the same one for the same name and tags. */
    public LongAdder counter(String name, String... tags) {
        return (LongAdder) meter(name, tags, LongAdder::new);
    }

    /** As {@link #counter(String, String...)}, made by {@code factory} if it is new. */
    public LongAdder counter(Supplier<LongAdder> factory, String name, String... tags) {
        return (LongAdder) meter(name, tags, factory::get);
    }

    public Timer timer(String name, String... tags) {
        return (Timer) meter(name, tags, Timer::new);
    }

    /** Registers a gauge, or replaces its source. */
    public void gauge(String name, DoubleSupplier source, String... tags) {
        ((Gauge) meter(name, tags, Gauge::new)).source = source;
    }

    /** Shows the watcher every meter, now and later: a LongAdder, a {@link Timer} or a DoubleSupplier. */
    public synchronized void watch(BiConsumer<Id, Object> watcher) {
        watchers.add(watcher);
        meters.forEach(watcher);
    }

    private synchronized Object meter(String name, String[] tags, Supplier<Object> factory) {
        return meters.computeIfAbsent(new Id("cinnabar." + name, List.of(tags)), id -> {
            Object meter = factory.get();
            watchers.forEach(watcher -> watcher.accept(id, meter));
            return meter;
        });
    }
}
