package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.EMBEDDED;
import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.queue.Worker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class ClosingTest {
    private static final Duration NEVER = Duration.ofDays(1);

    private final String prefix = Deployment.newPrefix();
    private final Cinnabar client = EMBEDDED.builder(prefix).connect();
    private final CountDownLatch mayFinish = new CountDownLatch(1);

    private CompletableFuture<Void> beginClosing(Runnable close) {
        return CompletableFuture.runAsync(close, task -> new Thread(task).start());
    }

    @Test
    void runningHandlersFinishWithTheirPermitsAndCaches() {
        CountDownLatch begun = new CountDownLatch(2);
        List<String> finished = new CopyOnWriteArrayList<>();
        // The permits and the cache are first used after the handlers were set up, and so are the newest resources.
        Runnable work = () -> {
            String name = Thread.currentThread().getName();
            Cache<String, String> cache =
                    client.<String, String>cache(name, String.class).build();
            try (Hold permit =
                    client.locks().semaphore("permits", 2).tryAcquire().orElseThrow()) {
                begun.countDown();
                eventually().until(() -> mayFinish.getCount() == 0);
                finished.add(cache.get("key", key -> "held " + permit.isHeld()));
            }
        };
        client.queue("jobs", String.class).consume(message -> work.run());
        client.topic("news", String.class).subscribe(news -> work.run());
        client.queue("jobs", String.class).send("job");
        client.topic("news", String.class).publish("news");
        eventually().until(() -> begun.getCount() == 0);

        CompletableFuture<Void> closed = beginClosing(client::close);
        eventually().until(client.internal()::isStopping);
        assertThatThrownBy(() -> client.queue("jobs", String.class).consume(message -> {}))
                .isInstanceOf(NotSentException.class);
        mayFinish.countDown();
        assertThat(closed).succeedsWithin(PATIENCE);

        assertThat(finished).containsExactly("held true", "held true");
        try (Cinnabar other = EMBEDDED.builder(prefix).connect()) {
            assertThat(other.queue("jobs", String.class).size()).isEqualTo(new MessageQueue.Size(0, 0, 0, 0));
            assertThat(other.locks().semaphore("permits", 2).tryAcquire()).isPresent();
            assertThat(other.locks().semaphore("permits", 2).tryAcquire()).isPresent();
        }
    }

    /** The worker with the endless grace can only end once the others' graces have run out, whichever is closed first. */
    @Test
    void allWorkersStopAtOnce() {
        CountDownLatch begun = new CountDownLatch(3);
        CountDownLatch interrupted = new CountDownLatch(2);
        for (String name : List.of("older", "patient", "newer")) {
            boolean patient = name.equals("patient");
            MessageQueue<String> queue = client.queue(name, String.class);
            queue.worker()
                    .shutdownGrace(patient ? NEVER : Duration.ofMillis(10))
                    .start(message -> {
                        begun.countDown();
                        try {
                            (patient ? interrupted : mayFinish).await();
                        } finally {
                            interrupted.countDown();
                        }
                    });
            queue.send("job");
        }
        eventually().until(() -> begun.getCount() == 0);
        assertThat(beginClosing(client::close)).succeedsWithin(PATIENCE);
    }

    @Test
    void aLimitOverridesEveryGraceAndBuriesNothing() {
        CountDownLatch begun = new CountDownLatch(2);
        CountDownLatch interrupted = new CountDownLatch(2);
        Runnable stuck = () -> {
            begun.countDown();
            try {
                mayFinish.await();
            } catch (InterruptedException e) {
                interrupted.countDown();
                throw new IllegalStateException(e);
            }
        };
        client.queue("jobs", String.class)
                .worker()
                .maxAttempts(1)
                .shutdownGrace(NEVER)
                .start(message -> stuck.run());
        client.topic("news", String.class).subscribe(news -> stuck.run());
        client.queue("jobs", String.class).send("job");
        client.topic("news", String.class).publish("news");
        eventually().until(() -> begun.getCount() == 0);

        assertThat(beginClosing(() -> client.close(Duration.ofMillis(10)))).succeedsWithin(PATIENCE);
        eventually().until(() -> interrupted.getCount() == 0);
        try (Cinnabar other = EMBEDDED.builder(prefix).connect()) {
            assertThat(other.queue("jobs", String.class).size()).isEqualTo(new MessageQueue.Size(0, 0, 1, 0));
        }
    }

    @Test
    void metersGoWithTheirLastUser() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        new CinnabarMetrics(client).bindTo(registry);
        Worker lasting = client.queue("queue 0", String.class).consume(message -> {});
        int meters = registry.getMeters().size();
        for (int number = 0; number < 10; number++) {
            client.queue("queue " + number, String.class).consume(message -> {}).close();
            client.topic("topic " + number, String.class).subscribe(news -> {}).close();
        }
        assertThat(registry.getMeters()).hasSize(meters);
        lasting.close();
        assertThat(registry.getMeters()).hasSize(meters - 8); // Three counters and five gauges.
        client.close();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void aRedeployedApplicationCanBeCollected() throws Exception {
        client.close();
        WeakReference<ClassLoader> loader = runInALoaderOfItsOwn();
        eventually().until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    private WeakReference<ClassLoader> runInALoaderOfItsOwn() throws Exception {
        URL classes = Order.class.getProtectionDomain().getCodeSource().getLocation();
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        String uri = EMBEDDED.topology().uri();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, ClassLoader.getPlatformClassLoader())) {
            thread.setContextClassLoader(loader);
            try (Cinnabar own =
                    Deployment.patient(Cinnabar.builder(uri)).keyPrefix(prefix).connect()) {
                CountDownLatch handled = new CountDownLatch(1);
                own.queue("orders", loader.loadClass(Order.class.getName())).consume(order -> handled.countDown());
                own.queue("orders", Order.class).send(new Order(1));
                handled.await();
            }
            return new WeakReference<>(loader);
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    public record Order(int number) {}
}
