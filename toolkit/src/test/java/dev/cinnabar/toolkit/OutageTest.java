package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.counter.WriteBehindCounters;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.topic.Topic;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Consumer;

/** Every recipe stays in use while Redis comes and goes. */
class OutageTest {
    private static final int OUTAGES = 4;
    private static final int CALLS_PER_OUTAGE = 400;

    /** Each call has an argument of its own, so one recipe that kept them all would keep 6 MB. */
    private static final String BULK = "x".repeat(4000);

    private static final long MAX_GROWTH_BYTES = 4 << 20;

    private final List<Object> delivered = new CopyOnWriteArrayList<>();

    private record Footprint(long heapBytes, long threads, int timers) {
        static Footprint of(Cinnabar cinnabar) {
            System.gc();
            return new Footprint(
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                    Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().startsWith("cinnabar-"))
                            .count(),
                    ((ScheduledThreadPoolExecutor) cinnabar.internal().scheduler())
                            .getQueue()
                            .size());
        }
    }

    /** Starts what runs in the background, and returns a write for each recipe. */
    private List<Consumer<String>> start(Cinnabar cinnabar) {
        RateLimiter limiter = cinnabar.rateLimiters().slidingWindow("n", 5, Duration.ofDays(1));
        MessageQueue<String> queue = cinnabar.queue("q", String.class);
        // A reply can miss the short deadline, and its message must then come again soon.
        queue.worker().visibilityTimeout(Duration.ofSeconds(1)).start(message -> delivered.add(message.value()));
        Topic<String> topic = cinnabar.topic("n", String.class);
        topic.subscribe(delivered::add);
        FlashSale sale = cinnabar.flashSale("n");
        Instance.insist(() -> {
            sale.offer("tv", Offer.of(10));
            return true;
        });
        WriteBehindCounters behind = cinnabar.writeBehindCounters(
                "n", Duration.ofMillis(20), (source, number, amounts) -> delivered.add(amounts));
        return List.of(
                text -> cinnabar.locks().lock(text).tryAcquire(),
                text -> cinnabar.locks().readWriteLock(text).readLock().tryAcquire(),
                text -> cinnabar.locks().semaphore(text, 1).tryAcquire(),
                text -> cinnabar.idempotency().operation("n", String.class).run(text, () -> text),
                limiter::tryAcquire,
                queue::send,
                topic::publish,
                text -> sale.reserve("tv", text, text),
                text -> behind.add(text, 1),
                text -> cinnabar.counters("n").add(text, 1),
                text -> cinnabar.ids(text).next(),
                text -> cinnabar.leaderboard("n").set(text, 1),
                text -> cinnabar.follows("n").follow(text, "star"),
                text -> cinnabar.carts("n").add(text, "tv", 1),
                text -> cinnabar.sessions("n", String.class).login(text, text));
    }

    @OnDeployments({Deployment.EMBEDDED, Deployment.VALKEY, Deployment.SENTINEL, Deployment.CLUSTER})
    void nothingPilesUpAndNothingOldIsSentAfterwards(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar =
                        Deployment.connectImpatient(deployment.builder(prefix, proxy), Duration.ofMillis(100))) {
            List<Consumer<String>> writes = start(cinnabar);
            Cache<String, String> cache =
                    cinnabar.<String, String>cache("n", String.class).build();
            Footprint before = Footprint.of(cinnabar);

            for (int outage = 0; outage < OUTAGES; outage++) {
                proxy.refuse();
                eventually().until(() -> cinnabar.health().status() == Health.Status.DOWN);
                for (int call = 0; call < CALLS_PER_OUTAGE; call++) {
                    String text = outage + "-" + call + BULK;
                    writes.forEach(write ->
                            assertThatThrownBy(() -> write.accept(text)).isInstanceOf(NotSentException.class));
                    assertThat(cache.get(text, key -> key)).isSameAs(text);
                }
                cinnabar.topic("passing", String.class)
                        .subscribe(delivered::add)
                        .close();
                proxy.restore();
                Deployment.awaitUp(cinnabar);
            }

            eventually().untilAsserted(() -> {
                Footprint after = Footprint.of(cinnabar);
                assertThat(after.heapBytes - before.heapBytes).isLessThan(MAX_GROWTH_BYTES);
                assertThat(after.threads - before.threads).isLessThan(15);
                assertThat(after.timers - before.timers).isLessThan(15);
            });
            Instance.insist(() -> cinnabar.queue("q", String.class).send("last", "fresh"));
            eventually().until(() -> !delivered.isEmpty());
            assertThat(delivered).containsOnly("fresh");
            assertThat(Instance.insist(() -> cinnabar.flashSale("n").available("tv")))
                    .isEqualTo(10);
            assertThat(deployment.keys(prefix)).allMatch(key -> key.matches(".*:(sale|cache|queue):.{0,40}"));
        }
    }
}
