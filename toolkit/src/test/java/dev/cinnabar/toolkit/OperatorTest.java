package dev.cinnabar.toolkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.toolkit.internal.base.Host;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.Offer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** What the meters and a console see. */
class OperatorTest {
    private static <T> T part(Cinnabar client, Class<T> kind) {
        return client.internal().metrics().inventory().all(kind).get(0);
    }

    private static MeterRegistry watch(Cinnabar client) {
        MeterRegistry registry = new SimpleMeterRegistry();
        new CinnabarMetrics(client).bindTo(registry);
        return registry;
    }

    @OnEveryDeployment
    void anotherInstanceSeesEachKindOfHoldAndReleasesIt(Deployment deployment) throws InterruptedException {
        String prefix = Deployment.newPrefix();
        try (Cinnabar owner = deployment.builder(prefix).connect();
                Cinnabar operator = deployment.builder(prefix).connect()) {
            var locks = owner.locks().withFixedLease(Duration.ofHours(1));
            List<Hold> held = List.of(
                    locks.lock("a{b}").acquire(Duration.ZERO),
                    locks.readWriteLock("r").readLock().acquire(Duration.ZERO),
                    locks.readWriteLock("w").writeLock().acquire(Duration.ZERO),
                    locks.semaphore("s", 3).tryAcquire(2, Duration.ZERO).orElseThrow());
            part(owner, Inventory.Holds.class).report();
            var theirs = operator.locks();
            Inventory.Holds holds = part(operator, Inventory.Holds.class);

            List<Inventory.Hold> seen = holds.oldest(10);
            assertThat(seen)
                    .extracting(hold -> hold.name() + " " + hold.kind() + " " + hold.permits())
                    .containsExactlyInAnyOrder("a{b} lock 1", "r read 1", "w write 1", "s permits 2");
            assertThat(seen).allSatisfy(hold -> {
                assertThat(hold.host()).isEqualTo(Host.name());
                assertThat(hold.ageMillis() + hold.leaseMillis()).isBetween(3_500_000L, 3_700_000L);
                assertThat(holds.release(hold.handle())).isTrue();
            });

            part(owner, Inventory.Holds.class).report();
            Deployment.eventually().until(() -> held.stream().noneMatch(Hold::isHeld));
            try (Hold next = theirs.lock("a{b}").acquire(Duration.ZERO)) {
                assertThat(seen).noneMatch(hold -> holds.release(hold.handle()));
                next.extend(Duration.ofMinutes(1)); // An old handle does not release a later hold.
            }
            assertThat(holds.oldest(2)).isEmpty();
            assertThat(theirs.semaphore("s", 3)
                            .tryAcquire(3, Duration.ZERO)
                            .orElseThrow()
                            .isHeld())
                    .isTrue();
            assertThat(theirs.readWriteLock("w").writeLock().tryLock()).isTrue();
        }
    }

    @OnEveryDeployment
    void gaugesGiveAQueuesDepthAndAge(Deployment deployment) {
        var now = new AtomicReference<>(Instant.now());
        try (Cinnabar client =
                deployment.builder(Deployment.newPrefix()).clock(now::get).connect()) {
            MeterRegistry registry = watch(client);
            MessageQueue<String> generated = client.queue("generated", String.class);
            MessageQueue<String> named = client.queue("named", String.class);
            String first = generated.send("x");
            generated.send("later", "x", Duration.ofDays(1));
            named.send("1", "x");
            named.send("2", "x");
            now.set(now.get().plusSeconds(60));
            assertThat(registry.get("cinnabar.queue.oldest.seconds")
                            .tag("queue", "generated")
                            .gauge()
                            .value())
                    .isEqualTo(60);
            assertThat(registry.get("cinnabar.queue.depth")
                            .tags("queue", "named", "state", "ready")
                            .gauge()
                            .value())
                    .isEqualTo(2);

            now.set(now.get().plusSeconds(5));
            assertThat(generated.cancel(first)).isTrue();
            named.cancel("1");
            named.send("3", "x");
            Inventory.Queues queues = part(client, Inventory.Queues.class);
            assertThat(queues.read())
                    .containsExactlyInAnyOrder(
                            new Inventory.Queue("generated", 0, 1, 0, 0, 0),
                            new Inventory.Queue("named", 2, 0, 0, 0, 5000));

            now.set(now.get().plusSeconds(2));
            named.cancel("2");
            assertThat(queues.read()).contains(new Inventory.Queue("named", 1, 0, 0, 0, 2000));
        }
    }

    @OnEveryDeployment
    void aSaleShowsItsStockUntilItIsLeft(Deployment deployment) {
        try (Cinnabar client = deployment.connect()) {
            var sale = client.flashSale("tea");
            sale.offer("oolong", Offer.of(5));
            sale.reserve("oolong", "mei", 1, "r1");
            assertThat(part(client, Inventory.Sale.class).items(10))
                    .containsExactly(new Inventory.Item("oolong", 5, 1));
            sale.leave();
            assertThat(client.internal().metrics().inventory().all(Inventory.Sale.class))
                    .isEmpty();
        }
    }

    @Test
    void locksAreTimedOnlyOnceTheMetersAreRead() throws InterruptedException {
        try (Cinnabar client = Deployment.EMBEDDED.connect()) {
            client.locks().lock("a").acquire(Duration.ZERO).close();
            MeterRegistry registry = watch(client);
            client.locks().lock("a").acquire(Duration.ZERO).close();
            assertThat(registry.get("cinnabar.lock.wait").functionTimer().count())
                    .isEqualTo(1);
            assertThat(registry.get("cinnabar.lock.held").functionTimer().count())
                    .isEqualTo(1);
        }
    }

    @Test
    void namesMadeFromDataGiveBoundedMeters() {
        try (Cinnabar client = Deployment.EMBEDDED.connect()) {
            MeterRegistry registry = watch(client);
            for (int number = 0; number < 1100; number++) {
                client.queue("q" + number, String.class);
                client.rateLimiters().fixedWindow("l" + number, 1, Duration.ofDays(1));
                client.internal().metrics().counter("cache.reads", "cache", "c" + number, "result", "miss");
            }
            assertThat(registry.get("cinnabar.queue.oldest.seconds").meters()).hasSize(1000);
            assertThat(registry.get("cinnabar.cache.reads").meters()).hasSize(1000);
            assertThat(registry.get("cinnabar.limiter.refusals").meters()).hasSize(1001);
        }
    }
}
