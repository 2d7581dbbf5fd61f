package dev.cinnabar.toolkit.queue;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.metrics.Inventory.Queue;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;

/** The depth and age of the queues that a client has used. Redis is asked only when a gauge is read, for all at once. */
final class QueueGauges implements Inventory.Queues {
    private static final long FRESH_NANOS = SECONDS.toNanos(1);

    private final Redis redis;
    private final Map<String, Listed> listed = new ConcurrentHashMap<>();

    // Guarded by this.
    private final Map<String, Queue> latest = new HashMap<>();
    private long staleAtNanos = System.nanoTime();

    private record Listed(Backlog backlog, Metrics meters, int workers) {
        Listed withMoreWorkers(int more) {
            return new Listed(backlog, meters, workers + more);
        }
    }

    private QueueGauges(Redis redis) {
        this.redis = redis;
        redis.metrics().inventory().add(Inventory.Queues.class, this);
    }

    static QueueGauges of(Redis redis) {
        return redis.shared(QueueGauges.class, () -> new QueueGauges(redis));
    }

    void include(QueueKeys keys) {
        if (!listed.containsKey(keys.name()) && listed.size() < Metrics.MAX_NAMES) {
            listed.computeIfAbsent(keys.name(), unused -> list(keys));
        }
    }

    /** A queue is forgotten when its last worker here stops, until it is used again, so that temporary queues do not pile up. */
    Registration includeForWorker(QueueKeys keys) {
        listed.compute(keys.name(), (name, known) -> (known == null ? list(keys) : known).withMoreWorkers(1));
        return () -> listed.computeIfPresent(keys.name(), (name, known) -> {
            if (known.workers > 1) {
                return known.withMoreWorkers(-1);
            }
            known.meters.close();
            return null;
        });
    }

    private Listed list(QueueKeys keys) {
        String name = keys.name();
        Metrics metrics = redis.metrics().scope();
        metrics.gauge("queue.depth", gauge(name, Queue::ready), "queue", name, "state", "ready");
        metrics.gauge("queue.depth", gauge(name, Queue::delayed), "queue", name, "state", "delayed");
        metrics.gauge("queue.depth", gauge(name, Queue::held), "queue", name, "state", "held");
        metrics.gauge("queue.depth", gauge(name, Queue::dead), "queue", name, "state", "dead");
        metrics.gauge("queue.oldest.seconds", gauge(name, queue -> queue.oldestMillis() / 1000.0), "queue", name);
        return new Listed(new Backlog(redis, keys), metrics, 0);
    }

    private DoubleSupplier gauge(String name, ToDoubleFunction<Queue> figure) {
        return () -> recent(name, figure);
    }

    private synchronized double recent(String name, ToDoubleFunction<Queue> figure) {
        if (System.nanoTime() - staleAtNanos >= 0) {
            try {
                var unused = read();
            } catch (CinnabarException unreachable) {
                // The gauges have no value for a second, so that a scrape waits for one time-out and not for each.
            }
        }
        Queue queue = latest.get(name);
        return queue == null ? Double.NaN : figure.applyAsDouble(queue);
    }

    @Override
    public synchronized List<Queue> read() {
        latest.clear();
        try {
            Map<Backlog, CompletableFuture<Reply>> replies = new HashMap<>();
            listed.values().forEach(queue -> replies.put(queue.backlog, queue.backlog.ask()));
            replies.forEach((backlog, reply) -> {
                Queue queue = backlog.interpret(Redis.await(reply));
                latest.put(queue.name(), queue);
            });
            return List.copyOf(latest.values());
        } finally {
            staleAtNanos = System.nanoTime() + FRESH_NANOS;
        }
    }
}
