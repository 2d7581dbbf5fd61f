package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One test's instances of an application, with their database. All of it is closed after the test. */
final class Fleet implements AfterEachCallback {
    final String prefix = Deployment.newPrefix();
    final Map<Long, String> rows = new ConcurrentHashMap<>();
    final AtomicInteger queries = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    Cinnabar client(Deployment deployment) {
        return closing(deployment.builder(prefix).connect());
    }

    CacheBuilder<Long, String> builder(Deployment deployment) {
        return client(deployment).cache("rows", String.class);
    }

    CacheBuilder<Long, String> builder(Deployment deployment, FaultProxy proxy) {
        return closing(deployment.builder(prefix, proxy).connect()).cache("rows", String.class);
    }

    Cinnabar impatient(Deployment deployment, FaultProxy proxy) {
        return closing(Deployment.connectImpatient(deployment.builder(prefix, proxy), Duration.ofMillis(500)));
    }

    Cache<Long, String> cache(Deployment deployment) {
        return builder(deployment).build();
    }

    String query(Long id) {
        queries.incrementAndGet();
        return rows.get(id);
    }

    Map<Long, String> queryAll(Set<Long> ids) {
        queries.incrementAndGet();
        return ids.stream().filter(rows::containsKey).collect(Collectors.toMap(id -> id, rows::get));
    }

    List<Long> insert(int count) {
        List<Long> ids = LongStream.range(0, count).boxed().toList();
        ids.forEach(id -> rows.put(id, "v1"));
        return ids;
    }

    String read(Cache<Long, String> cache, long id) {
        return cache.get(id, this::query);
    }

    /** Reads until the local level answers with the row. */
    void holdLocally(Cache<Long, String> cache, long id) {
        eventually().until(() -> {
            long before = cache.stats().localHits();
            return rows.get(id).equals(read(cache, id)) && cache.stats().localHits() > before;
        });
    }

    <T> CompletableFuture<T> async(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, threads).orTimeout(2 * Deployment.PATIENCE.toSeconds(), SECONDS);
    }

    /** A read whose loader has queried the database and is paused. */
    PausedLoad pauseLoad(Cache<Long, String> cache, long id) {
        CompletableFuture<Void> queried = new CompletableFuture<>();
        CompletableFuture<Void> gate = new CompletableFuture<>();
        resources.push(() -> gate.complete(null));
        CompletableFuture<String> result = async(() -> cache.get(id, key -> {
            String row = query(key);
            queried.complete(null);
            gate.join();
            return row;
        }));
        eventually().until(queried::isDone);
        return () -> {
            gate.complete(null);
            return result.join();
        };
    }

    interface PausedLoad {
        String resume();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        threads.shutdownNow();
    }
}
