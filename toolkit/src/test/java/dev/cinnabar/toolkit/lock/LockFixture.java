package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import java.time.Duration;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Instances that share a key prefix, and threads, which all end with the test. */
abstract class LockFixture {
    static final Duration SHORT_LEASE = Duration.ofMillis(150);

    /** Longer than any wait, so that a test which passes did not wait for it. */
    static final Duration LONG_LEASE = Duration.ofMinutes(10);

    final String prefix = Deployment.newPrefix();
    final ExecutorService threads = Executors.newCachedThreadPool();
    final FaultProxy proxy = new FaultProxy();
    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    Locks instance(Deployment deployment) {
        return closing(deployment.builder(prefix).connect()).locks().withRenewedLease(LONG_LEASE);
    }

    Cinnabar behindProxy(Deployment deployment, Duration timeout) {
        return closing(Deployment.connectImpatient(deployment.builder(prefix, proxy), timeout));
    }

    <T> T elsewhere(Callable<T> task) throws Exception {
        return threads.submit(task).get(PATIENCE.toSeconds(), SECONDS);
    }

    /** Whether another thread can take the lock now. It releases it again. */
    boolean isFree(DistributedLock lock) throws Exception {
        return elsewhere(() -> {
            Optional<Hold> hold = lock.tryAcquire();
            hold.ifPresent(Hold::close);
            return hold.isPresent();
        });
    }

    Future<Long> awaitToken(DistributedLock lock) {
        return awaitToken(lock, PATIENCE);
    }

    Future<Long> awaitToken(DistributedLock lock, Duration wait) {
        return threads.submit(() -> {
            try (Hold hold = lock.acquire(wait)) {
                return hold.fencingToken();
            }
        });
    }

    void inParallel(int count, IntFunction<Callable<Object>> tasks) throws Exception {
        for (Future<Object> result :
                threads.invokeAll(IntStream.range(0, count).mapToObj(tasks).toList())) {
            result.get();
        }
    }

    void awaitSubscriber(Deployment deployment) {
        eventually().until(() -> subscribedChannels(deployment) > 0);
    }

    int subscribedChannels(Deployment deployment) {
        return deployment.topology().onEveryPrimary("PUBSUB", "CHANNELS", prefix + "*").stream()
                .mapToInt(reply -> reply.items().size())
                .sum();
    }

    @AfterEach
    void closeAll() throws Exception {
        proxy.restore();
        threads.shutdownNow();
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        proxy.close();
    }
}
