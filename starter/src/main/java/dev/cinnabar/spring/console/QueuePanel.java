package dev.cinnabar.spring.console;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.metrics.Inventory.Queue;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The queues that this instance has used. */
final class QueuePanel {
    private final Cinnabar cinnabar;
    private final Meters meters;
    private final History history = new History();

    /** Each period of its history has the messages that this instance handled, and its attempts that failed. */
    record Row(Queue queue, List<long[]> history) {}

    record Section(Query.Page<Row> page, long ready, long dead, long oldestMillis) {}

    record Letter(
            String id,
            int attempts,
            String reason,
            Instant diedAt,
            int bytes,
            @Nullable String payload) {}

    record Detail(Queue queue, List<long[]> history, Query.Page<Letter> page) {}

    QueuePanel(Cinnabar cinnabar, Meters meters) {
        this.cinnabar = cinnabar;
        this.meters = meters;
    }

    void sample() {
        Map<String, Double> retried = meters.byName("queue.messages", "outcome", "retried");
        Map<String, Double> dead = meters.byName("queue.messages", "outcome", "dead");
        Map<String, long[]> totals = new HashMap<>();
        meters.byName("queue.messages", "outcome", "handled")
                .forEach((name, handled) -> totals.put(name, new long[] {
                    handled.longValue(), (long) (retried.getOrDefault(name, 0.0) + dead.getOrDefault(name, 0.0))
                }));
        history.record(totals);
    }

    private List<Queue> read() {
        return cinnabar.internal().metrics().inventory().all(Inventory.Queues.class).stream()
                .flatMap(queues -> queues.read().stream())
                .toList();
    }

    Section section(Query query) {
        List<Queue> all = read();
        return new Section(
                query.select(all, Queue::name, queue -> queue.ready() + queue.dead())
                        .map(queue -> new Row(queue, history.of(queue.name()))),
                all.stream().mapToLong(Queue::ready).sum(),
                all.stream().mapToLong(Queue::dead).sum(),
                all.stream().mapToLong(Queue::oldestMillis).max().orElse(0));
    }

    Detail one(String name, Query query, boolean showValues) {
        Queue queue = find(name);
        long start = query.startIn(queue.dead());
        List<Letter> letters = open(queue).deadLetters(start, query.size()).stream()
                .map(letter -> new Letter(
                        letter.id(),
                        letter.attempts(),
                        letter.reason(),
                        letter.diedAt(),
                        letter.payload().length,
                        showValues ? Values.text(letter.payload()) : null))
                .toList();
        return new Detail(queue, history.of(name), new Query.Page<>(queue.dead(), start, query.size(), letters));
    }

    MessageQueue<?> named(String name) {
        return open(find(name));
    }

    /** The console never decodes a message, so any type will do. */
    private MessageQueue<?> open(Queue queue) {
        return cinnabar.queue(queue.name(), Values.JSON);
    }

    private Queue find(String name) {
        return read().stream()
                .filter(queue -> queue.name().equals(name))
                .findAny()
                .orElseThrow(() -> new Refusal(404, "This instance has not used a queue named '" + name + "'"));
    }
}
