package dev.cinnabar.toolkit.cache;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.internal.Redis;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/** What a cache's typed views share. */
final class CacheCore implements AutoCloseable {
    final Redis redis;
    final CacheSettings settings;
    final Counters counters;
    final RedisLevel remote;
    final LocalLevel local;
    final Invalidator invalidator;
    final Flights flights;
    final CircuitBreaker redisBreaker = breaker("redis");
    final CircuitBreaker databaseBreaker = breaker("database");
    final Map<Type, TypedCache<?, ?>> views = new ConcurrentHashMap<>();
    private final Semaphore loadPermits;
    private final List<Redis.Registration> registrations = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    /** The names of a client's open caches. Two objects for one name would not see each other's writes at once. */
    private record OpenNames(Set<String> names) {}

    private CacheCore(Redis redis, CacheSettings settings) {
        this.redis = redis;
        this.settings = settings;
        counters = new Counters(redis.metrics(), settings.name());
        remote = new RedisLevel(redis, settings);
        local = new LocalLevel(settings, redis.shared(CoarseClock.class, () -> new CoarseClock(redis)), remote.sender);
        invalidator = new Invalidator(redis, settings, remote, local, counters);
        flights = new Flights(redis, remote);
        loadPermits = new Semaphore(settings.maxConcurrentLoads(), true);
    }

    static CacheCore open(Redis redis, CacheSettings settings) {
        if (redis.isClosed()) {
            throw new IllegalStateException("The client is closed");
        }
        Set<String> names = redis.shared(OpenNames.class, () -> new OpenNames(ConcurrentHashMap.newKeySet())).names;
        if (!names.add(settings.name())) {
            throw new IllegalStateException(
                    "This client already has a cache named " + settings.name() + ". Build it once and share it");
        }
        CacheCore core = new CacheCore(redis, settings);
        core.registrations.add(() -> names.remove(settings.name()));
        core.start();
        return core;
    }

    private void start() {
        local.listen(redis, remote.channel);
        Future<?> retries = invalidator.start();
        registrations.add(() -> retries.cancel(false));
        registrations.add(redis.onPrimaryChange(invalidator::primaryChanged));
        registrations.add(redis.onClose(this));
        redis.metrics().gauge("cache.invalidations.pending", invalidator::pendingCount, "cache", settings.name());
        redis.metrics().gauge("cache.local.size", local::size, "cache", settings.name());
        if (Redis.await(remote.open().handle((done, failure) -> failure == null))) {
            local.awaitLive(redis.timeout());
        }
    }

    /** Opens when half of the last 20 calls failed, and tries again after a second. */
    private static CircuitBreaker breaker(String name) {
        return CircuitBreaker.of(
                name,
                CircuitBreakerConfig.custom()
                        .slidingWindowSize(20)
                        .minimumNumberOfCalls(10)
                        .failureRateThreshold(50)
                        .waitDurationInOpenState(Duration.ofSeconds(1))
                        .permittedNumberOfCallsInHalfOpenState(3)
                        .build());
    }

    void requireOpen() {
        if (closed.get()) {
            throw new IllegalStateException("The cache " + settings.name() + " is closed");
        }
    }

    boolean tryBeginLoad() {
        return loadPermits.tryAcquire();
    }

    /** Waits for a place among the concurrent loads. An interrupt is kept for later. */
    void beginLoad() {
        long end = System.nanoTime() + settings.maxLoadWait().toNanos();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    if (loadPermits.tryAcquire(end - System.nanoTime(), NANOSECONDS)) {
                        return;
                    }
                    counters.rejectedLoads.increment();
                    throw new CacheOverloadedException("The cache " + settings.name() + " is running "
                            + settings.maxConcurrentLoads() + " loads, and no place came free within "
                            + settings.maxLoadWait().toMillis() + " ms");
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    void endLoad() {
        loadPermits.release();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            local.close();
            invalidator.close();
            registrations.forEach(Redis.Registration::cancel);
        }
    }
}
