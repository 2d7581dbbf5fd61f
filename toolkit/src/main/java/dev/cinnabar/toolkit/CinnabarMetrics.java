package dev.cinnabar.toolkit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.Metrics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;

/** Publishes a client's meters, present and future, to Micrometer. Only this class needs Micrometer. */
public final class CinnabarMetrics implements MeterBinder {
    private final Metrics metrics;
    private final Tags commonTags;

    /** The {@code tags}, as name and value pairs, tell several clients in one registry apart. */
    public CinnabarMetrics(Cinnabar cinnabar, String... tags) {
        metrics = cinnabar.internal().metrics();
        commonTags = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        metrics.watch((id, meter) -> {
            Tags tags = commonTags.and(id.tags().toArray(String[]::new));
            if (meter instanceof LongAdder counter) {
                FunctionCounter.builder(id.name(), counter, LongAdder::doubleValue)
                        .tags(tags)
                        .register(registry);
            } else if (meter instanceof Metrics.Timer timer) {
                FunctionTimer.builder(id.name(), timer, Metrics.Timer::count, Metrics.Timer::totalNanos, NANOSECONDS)
                        .tags(tags)
                        .register(registry);
            } else if (meter instanceof DoubleSupplier gauge) {
                Gauge.builder(id.name(), gauge, DoubleSupplier::getAsDouble)
                        .tags(tags)
                        .register(registry);
            }
        });
    }
}
