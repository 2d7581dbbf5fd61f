package dev.cinnabar.toolkit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.metrics.Metrics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes a client's meters, present and future, to Micrometer. Only this class needs Micrometer's meters. A meter that
 * is tagged with the name of a cache, a queue or the like is published for 1,000 names at a time.
 *
 * <p>The client's own meters are these, and the recipes add theirs:
 *
 * <ul>
 *   <li>{@code cinnabar.calls}: Count and total time of calls, by {@code outcome}: {@code success}, {@code error},
 *       {@code not-sent} or {@code unknown}. Calls are timed once this is bound.
 *   <li>{@code cinnabar.up}: 1 while the health is {@code UP}, else 0
 *   <li>{@code cinnabar.connections.lost}: Command connections that were cut or went silent
 *   <li>{@code cinnabar.primary.changes}: Failovers, restarts and slot moves that were noticed
 *   <li>{@code cinnabar.entries.unreadable}: Feed entries and sessions that a list left out
 *   <li>{@code cinnabar.messages.dropped}: Messages that a slow listener lost
 * </ul>
 *
 * <p>No meter is tagged with a key or a lock's name. {@code cinnabar.queue.oldest.seconds} can be too low if the sender
 * chose the message's id, or has no meters. On MySQL and MariaDB, {@code cinnabar.binlog.lag.seconds} is exact to a
 * second.
 */
public final class CinnabarMetrics implements MeterBinder {
    private static final Logger LOG = LoggerFactory.getLogger(CinnabarMetrics.class);

    private final Metrics metrics;
    private final Tags commonTags;

    /** The {@code tags}, as name and value pairs, tell several clients in one registry apart. */
    public CinnabarMetrics(Cinnabar cinnabar, String... tags) {
        metrics = cinnabar.internal().metrics();
        commonTags = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        metrics.watch(new Publisher(registry));
    }

    /** It runs under the lock of the meters. Where a meter's tags have a name, that is the first of them. */
    private final class Publisher implements Metrics.Watcher {
        private final MeterRegistry registry;
        private final Map<String, Map<String, Integer>> seriesByMeterAndName = new HashMap<>();
        private boolean warned;

        Publisher(MeterRegistry registry) {
            this.registry = registry;
        }

        @Override
        public Runnable added(Metrics.Id id, Object source) {
            Map<String, Integer> series = seriesByMeterAndName.computeIfAbsent(id.name(), unused -> new HashMap<>());
            String name = id.tags().isEmpty() ? "" : id.tags().get(1);
            if (series.size() >= Metrics.MAX_NAMES && !series.containsKey(name) && !name.equals(Metrics.OTHER)) {
                if (!warned) {
                    LOG.warn("{} has over {} names, and further ones are not published", id.name(), Metrics.MAX_NAMES);
                }
                warned = true;
                return () -> {};
            }
            series.merge(name, 1, Integer::sum);
            Meter meter = register(registry, id.name(), commonTags.and(id.tags().toArray(String[]::new)), source);
            return () -> {
                registry.remove(meter);
                series.computeIfPresent(name, (same, count) -> count == 1 ? null : count - 1);
            };
        }
    }

    private static Meter register(MeterRegistry registry, String name, Tags tags, Object source) {
        if (source instanceof LongAdder counter) {
            return FunctionCounter.builder(name, counter, LongAdder::doubleValue)
                    .tags(tags)
                    .register(registry);
        } else if (source instanceof Metrics.Timer timer) {
            return FunctionTimer.builder(name, timer, Metrics.Timer::count, Metrics.Timer::totalNanos, NANOSECONDS)
                    .tags(tags)
                    .register(registry);
        }
        return Gauge.builder(name, (DoubleSupplier) source, DoubleSupplier::getAsDouble)
                .tags(tags)
                .register(registry);
    }
}
