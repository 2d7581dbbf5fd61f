package dev.cinnabar.toolkit.internal.metrics;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client's meters, kept in plain adders that a registry reads when it likes. Look a meter up once and keep it. Tags
 * are name and value pairs; never tag by a key or a subject. What can be closed before its client, and tags its meters
 * with its name, makes them on a {@link #scope()}.
 */
public final class Metrics {
    /** How many names of caches, queues or limiters one meter tells apart. Applications may make names from data. */
    public static final int MAX_NAMES = 1000;

    /** Stands for the names past {@link #MAX_NAMES}. */
    public static final String OTHER = "(other)";

    private final Shared shared;

    /** Shared by a client's scopes, and the lock of all their state. */
    private final Map<Id, Entry> entries;

    private final List<Watcher> watchers;
    private final boolean isRoot;
    private final Set<Id> used = new HashSet<>();

    /** Is told of each meter: a LongAdder, a {@link Timer} or a DoubleSupplier. */
    @FunctionalInterface
    public interface Watcher {
        /** Returns what to run when the meter is removed. */
        Runnable added(Id id, Object meter);
    }

    /** What a client's scopes have in common. */
    private static final class Shared {
        final Map<Id, Entry> entries = new LinkedHashMap<>();
        final List<Watcher> watchers = new ArrayList<>();
        final Map<String, Set<String>> namesByMeter = new HashMap<>();
        final Inventory inventory = new Inventory();
        volatile boolean watched;
        volatile @Nullable QueueObserver observer;
    }

    private static final class Entry {
        final Object meter;
        final List<Runnable> removals = new ArrayList<>();
        int scopes;

        Entry(Object meter) {
            this.meter = meter;
        }
    }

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

    public Metrics() {
        this(new Shared(), true);
    }

    private Metrics(Shared shared, boolean isRoot) {
        this.shared = shared;
        this.isRoot = isRoot;
        entries = shared.entries;
        watchers = shared.watchers;
    }

    /** A view whose meters last until it is {@linkplain #close() closed}. */
    public Metrics scope() {
        return new Metrics(shared, false);
    }

    /** The counter {@code cinnabar.<name>}; the same one for the same name and tags. */
    public LongAdder counter(String name, String... tags) {
        return (LongAdder) meter(name, tags, LongAdder::new);
    }

    /** As {@link #counter(String, String...)}, made by {@code factory} if it is new. */
    public LongAdder counter(Supplier<LongAdder> factory, String name, String... tags) {
        return (LongAdder) meter(name, tags, factory::get);
    }

    /** A counter for the name of something that is never closed. The names past the limit share one counter. */
    public LongAdder counterByName(String meter, String tag, String name) {
        synchronized (entries) {
            Set<String> names = shared.namesByMeter.computeIfAbsent(meter, unused -> new HashSet<>());
            if (names.size() < MAX_NAMES) {
                names.add(name);
            }
            return counter(meter, tag, names.contains(name) ? name : OTHER);
        }
    }

    public Timer timer(String name, String... tags) {
        return (Timer) meter(name, tags, Timer::new);
    }

    /** Registers a gauge, or replaces its source. */
    public void gauge(String name, DoubleSupplier source, String... tags) {
        ((Gauge) meter(name, tags, Gauge::new)).source = source;
    }

    /** Shows the watcher every meter, now and later. */
    public void watch(Watcher watcher) {
        synchronized (entries) {
            shared.watched = true;
            watchers.add(watcher);
            entries.forEach((id, entry) -> entry.removals.add(watcher.added(id, entry.meter)));
        }
    }

    /** Whether anything reads the meters. A measurement that costs more than an addition is made only then. */
    public boolean isWatched() {
        return shared.watched;
    }

    /** Null unless the application asked for observations. */
    public @Nullable QueueObserver observer() {
        return shared.observer;
    }

    public void observeWith(QueueObserver observer) {
        shared.observer = observer;
    }

    public Inventory inventory() {
        return shared.inventory;
    }

    /** Removes this scope's meters, except those that another scope uses. The client's own removes all. */
    public void close() {
        synchronized (entries) {
            if (isRoot) {
                watchers.clear();
            }
            for (Id id : List.copyOf(isRoot ? entries.keySet() : used)) {
                Entry entry = entries.get(id);
                if (entry != null && (--entry.scopes == 0 || isRoot)) {
                    entries.remove(id);
                    entry.removals.forEach(Runnable::run);
                }
            }
            used.clear();
        }
    }

    private Object meter(String name, String[] tags, Supplier<Object> factory) {
        synchronized (entries) {
            Id id = new Id("cinnabar." + name, List.of(tags));
            Entry entry = entries.computeIfAbsent(id, unused -> {
                Entry made = new Entry(factory.get());
                watchers.forEach(watcher -> made.removals.add(watcher.added(id, made.meter)));
                return made;
            });
            if (used.add(id)) {
                entry.scopes++;
            }
            return entry.meter;
        }
    }
}
