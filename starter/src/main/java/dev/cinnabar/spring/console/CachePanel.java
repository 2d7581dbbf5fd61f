package dev.cinnabar.spring.console;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.cinnabar.toolkit.cache.CacheStats;
import dev.cinnabar.toolkit.cache.FrameworkCache.OpenCache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This instance's caches. Those of one name under several prefixes, as for tenants, share their counts and are one row. */
final class CachePanel {
    private static final int HOTTEST_KEYS = 20;

    private final Inventory inventory;
    private final History history = new History();

    /** Each period of its history has the hits in this process, the hits in Redis, misses, loads, and their microseconds. */
    record Row(String name, CacheStats stats, long loadMicros, List<long[]> history) {
        long localHits() {
            return stats.localHits() + stats.sharedLoads() + stats.filterRejections();
        }

        long reads() {
            return localHits() + stats.redisHits() + stats.misses();
        }
    }

    record Section(Query.Page<Row> page, List<long[]> history) {}

    /** The keys are examples to look up, since the text of a record's key is hard to guess. */
    record Detail(Row cache, List<String> hottestKeys) {}

    /** A key that is cached. It has no value if that is hidden, or if what is cached is that there is no such row. */
    record Entry(boolean absent, @Nullable String value) {}

    CachePanel(Inventory inventory) {
        this.inventory = inventory;
    }

    private List<Row> rows() {
        return inventory.all(OpenCache.class).stream()
                .collect(groupingBy(open -> open.cache().name()))
                .values()
                .stream()
                .map(same -> row(same.get(0)))
                .toList();
    }

    private static Row row(OpenCache open) {
        return new Row(open.cache().name(), open.cache().stats(), open.loads().totalNanos() / 1000, List.of());
    }

    private Row withHistory(Row row) {
        return new Row(row.name, row.stats, row.loadMicros, history.of(row.name));
    }

    void sample() {
        history.record(rows().stream().collect(toMap(Row::name, row -> new long[] {
            row.localHits(), row.stats.redisHits(), row.stats.misses(), row.stats.loads(), row.loadMicros
        })));
    }

    Section section(Query query) {
        return new Section(query.select(rows(), Row::name, Row::reads).map(this::withHistory), history.ofAll());
    }

    /** Keys can tell as much as values, so they are shown only with those. */
    Detail one(String name, boolean showValues) {
        OpenCache open = named(name).get(0);
        return new Detail(
                withHistory(row(open)), showValues ? open.hottestKeys().apply(HOTTEST_KEYS) : List.of());
    }

    /** It counts as a read of the cache, and loads nothing. */
    List<Entry> lookUp(String name, String key, boolean showValues) {
        return named(name).stream()
                .map(open -> open.cache().peek(new CacheKeyText.Verbatim(key)))
                .filter(Lookup::isHit)
                .map(hit -> {
                    Object value = hit.value();
                    return new Entry(value == null, value != null && showValues ? Values.describe(value) : null);
                })
                .toList();
    }

    Map<String, Boolean> evict(String name, String key) {
        boolean confirmed = true;
        for (OpenCache open : named(name)) {
            confirmed &= open.cache().invalidate(new CacheKeyText.Verbatim(key));
        }
        return Map.of("confirmed", confirmed);
    }

    private List<OpenCache> named(String name) {
        List<OpenCache> found = inventory.all(OpenCache.class).stream()
                .filter(open -> open.cache().name().equals(name))
                .toList();
        if (found.isEmpty()) {
            throw new Refusal(404, "This instance has not used a cache named '" + name + "'");
        }
        return found;
    }
}
