package dev.cinnabar.spring.console;

import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;

/** Reads the toolkit's meters without Micrometer. */
final class Meters {
    private final Map<String, Map<List<String>, Object>> byMeter = new ConcurrentHashMap<>();

    Meters(Metrics metrics) {
        metrics.watch((id, meter) -> {
            Map<List<String>, Object> byTags = byMeter.computeIfAbsent(id.name(), unused -> new ConcurrentHashMap<>());
            byTags.put(id.tags(), meter);
            return () -> byTags.remove(id.tags());
        });
    }

    /** The values of a counter or gauge by its first tag, for the series whose other tags are these. */
    Map<String, Double> byName(String meter, String... otherTags) {
        Map<String, Double> values = new HashMap<>();
        byMeter.getOrDefault("cinnabar." + meter, Map.of()).forEach((tags, source) -> {
            if (tags.subList(2, tags.size()).equals(List.of(otherTags))) {
                values.put(
                        tags.get(1),
                        source instanceof LongAdder counter
                                ? counter.doubleValue()
                                : ((DoubleSupplier) source).getAsDouble());
            }
        });
        return values;
    }
}
