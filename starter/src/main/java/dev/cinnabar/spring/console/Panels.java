package dev.cinnabar.spring.console;

import static java.util.stream.Collectors.toMap;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.job.JobRun;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The console's sections, and the background work that feeds them. The work ends with the client. */
final class Panels {
    private static final int MAX_ITEMS_PER_SALE = 200;

    final CachePanel caches;
    final QueuePanel queues;
    final LockPanel locks;

    /** By the names that requests use, in the page's order. */
    final Map<String, Function<Query, Object>> sections = new LinkedHashMap<>();

    private final Cinnabar cinnabar;
    private final Inventory inventory;
    private final Meters meters;
    private final History refusals = new History();

    record Listing<T>(Query.Page<T> page) {}

    record Limiter(String name, long refusals, List<long[]> history) {}

    record Limiters(Query.Page<Limiter> page, List<long[]> history) {}

    /** If {@code partial}, the sale has more items than these. */
    record Sale(String name, List<Inventory.Item> items, boolean partial) {}

    /** Only the instance that reads the log knows the lag. */
    record Reader(String group, boolean reading, @Nullable Double lagSeconds, long events, long gaps) {}

    Panels(Cinnabar cinnabar) {
        this.cinnabar = cinnabar;
        Redis redis = cinnabar.internal();
        inventory = redis.metrics().inventory();
        meters = new Meters(redis.metrics());
        caches = new CachePanel(inventory);
        queues = new QueuePanel(cinnabar, meters);
        locks = new LockPanel(cinnabar);
        sections.put("caches", caches::section);
        sections.put("queues", queues::section);
        sections.put("locks", locks::section);
        sections.put("limiters", this::limiters);
        sections.put("sales", this::sales);
        sections.put("jobs", this::jobs);
        sections.put("readers", this::readers);
        redis.onClose(
                new BackgroundTask(redis, "sample the meters", this::sample).every(History.PERIOD_SECONDS * 1000L));
        redis.onClose(new BackgroundTask(redis, "report the held locks", locks::report).every(1000));
        redis.onClose(new BackgroundTask(redis, "tidy the list of held locks", locks::tidy).every(600_000));
    }

    private void sample() {
        caches.sample();
        queues.sample();
        refusals.record(meters.byName("limiter.refusals").entrySet().stream().collect(toMap(Map.Entry::getKey, named ->
                new long[] {named.getValue().longValue()})));
    }

    private Limiters limiters(Query query) {
        return new Limiters(
                query.select(
                                List.copyOf(meters.byName("limiter.refusals").entrySet()),
                                Map.Entry::getKey,
                                named -> named.getValue().longValue())
                        .map(named ->
                                new Limiter(named.getKey(), named.getValue().longValue(), refusals.of(named.getKey()))),
                refusals.ofAll());
    }

    private Listing<Sale> sales(Query query) {
        return new Listing<>(query.select(inventory.all(Inventory.Sale.class), Inventory.Sale::name, sale -> 0)
                .map(sale -> {
                    List<Inventory.Item> items = sale.items(MAX_ITEMS_PER_SALE + 1);
                    return new Sale(
                            sale.name(),
                            new Query("", true, 0, MAX_ITEMS_PER_SALE)
                                    .select(items, Inventory.Item::name, item -> 0)
                                    .rows(),
                            items.size() > MAX_ITEMS_PER_SALE);
                }));
    }

    private Listing<JobRun> jobs(Query query) {
        List<JobRun> runs = locks.areAllowed() ? cinnabar.jobs().lastRuns() : List.of();
        return new Listing<>(query.select(runs, JobRun::job, run -> switch (run.outcome()) {
            case FAILED, ABANDONED -> 2;
            case RUNNING -> 1;
            default -> 0;
        }));
    }

    private Listing<Reader> readers(Query query) {
        Map<String, Double> events = meters.byName("binlog.events");
        Map<String, Double> gaps = meters.byName("binlog.gaps");
        List<Reader> all = meters.byName("binlog.lag.seconds").entrySet().stream()
                .map(lag -> new Reader(
                        lag.getKey(),
                        !lag.getValue().isNaN(),
                        lag.getValue().isNaN() ? null : lag.getValue(),
                        events.getOrDefault(lag.getKey(), 0.0).longValue(),
                        gaps.getOrDefault(lag.getKey(), 0.0).longValue()))
                .toList();
        return new Listing<>(query.select(all, Reader::group, Reader::events));
    }
}
