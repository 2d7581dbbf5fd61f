package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.RareWarnings;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a cache's typed views share. */
final class CacheCore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CacheCore.class);

    final Redis redis;
    final CacheSettings settings;
    final Counters counters;
    final RedisLevel remote;
    final LocalLevel local;
    final Invalidator invalidator;
    final Flights flights;
    final Breakers redisBreakers;
    final LoadLimiter limiter;
    final ServerWatch watch;
    final IdleRenewals idleRenewals = new IdleRenewals();
    final Map<Type, TypedCache<?, ?>> views = new ConcurrentHashMap<>();
    private final Metrics meters;
    private final Set<Class<?>> reportedUnstorable = ConcurrentHashMap.newKeySet();
    private final List<Registration> registrations = new CopyOnWriteArrayList<>();
    private final RareWarnings warnings = new RareWarnings();
    private final AtomicBoolean closed = new AtomicBoolean();
    private @Nullable CircuitBreaker databaseBreaker;

    /** The names of a client's open caches. Two objects for one name would not see each other's writes at once. */
    private record OpenNames(Set<String> names) {}

    private CacheCore(Redis redis, CacheSettings settings) {
        this.redis = redis;
        this.settings = settings;
        meters = redis.metrics().scope();
        registrations.add(meters::close);
        counters = new Counters(meters, settings.name());
        remote = new RedisLevel(redis, settings);
        watch = redis.shared(ServerWatch.class, () -> new ServerWatch(redis));
        CoarseClock clock = redis.shared(CoarseClock.class, () -> new CoarseClock(redis));
        local = new LocalLevel(settings, clock, watch, redis.shared(Stripes.class, Stripes::new), remote.sender);
        invalidator = new Invalidator(redis, settings, remote, local, counters);
        flights = new Flights(redis, remote);
        limiter = new LoadLimiter(redis, settings, counters);
        redisBreakers = new Breakers(redis);
    }

    static CacheCore open(Redis redis, CacheSettings settings) {
        if (redis.isClosed()) {
            throw new IllegalStateException("The client is closed");
        }
        Set<String> names = redis.shared(OpenNames.class, () -> new OpenNames(ConcurrentHashMap.newKeySet())).names;
        if (!names.add(settings.storedName())) {
            throw new IllegalStateException(
                    "This client already has a cache named " + settings.name() + ". Build it once and share it");
        }
        CacheCore core = new CacheCore(redis, settings);
        core.registrations.add(() -> names.remove(settings.storedName()));
        core.start();
        return core;
    }

    private void start() {
        local.listen(redis, remote.channel);
        Future<?> retries = invalidator.start();
        registrations.add(() -> retries.cancel(false));
        registrations.add(redis.onPrimaryChange(invalidator::primaryChanged));
        registrations.add(watch.onChange(() -> {
            remote.forgetTime();
            local.voidEverything();
        }));
        registrations.add(redis.onClose(this));
        meters.gauge("cache.invalidations.pending", invalidator::pendingCount, "cache", settings.name());
        meters.gauge("cache.local.size", local::size, "cache", settings.name());
        if (Redis.await(CompletableFuture.allOf(watch.check(), remote.readClocks())
                .handle((done, failure) -> failure == null))) {
            local.awaitLive(redis.timeout());
        }
    }

    @SuppressWarnings("unchecked") // A console passes only the text of keys, which every cache takes.
    void addToInventory(Cache<?, ?> cache) {
        var open = new FrameworkCache.OpenCache((Cache<Object, ?>) cache, counters.loads, local::hottestKeys);
        registrations.add(meters.inventory().add(FrameworkCache.OpenCache.class, open));
    }

    /** Only a cache that serves stale values needs it. */
    synchronized CircuitBreaker databaseBreaker() {
        if (databaseBreaker == null) {
            databaseBreaker = CircuitBreaker.of("database", Breakers.CONFIG);
        }
        return databaseBreaker;
    }

    void requireOpen() {
        if (closed.get()) {
            throw new IllegalStateException("The cache " + settings.name() + " is closed");
        }
    }

    void reportFailedRead(CinnabarException failure) {
        warnRarely("could not read from Redis, so reads are misses", failure);
    }

    void reportFailedFill(CinnabarException failure) {
        warnRarely("could not store a loaded value in Redis", failure);
    }

    /** Callers see no error, so only the log tells why. An outage does not hide a refusal, which will not pass by itself. */
    private void warnRarely(String what, CinnabarException failure) {
        if (warnings.isDue(what + (failure instanceof ServerErrorException ? " refused" : ""))) {
            LOG.warn(
                    "The cache {} {}: {} (repeats are not logged for a minute)",
                    settings.name(),
                    what,
                    failure.getMessage());
        }
        LOG.debug("The cache {} {}", settings.name(), what, failure);
    }

    void reportUnstorable(Object value, RuntimeException cause) {
        counters.unstorableValues.increment();
        if (reportedUnstorable.add(value.getClass())) {
            LOG.warn(
                    "The cache {} cannot store a {}, so it is loaded each time: {}",
                    settings.name(),
                    value.getClass().getName(),
                    cause.getMessage());
            LOG.debug("The codec's failure", cause);
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            local.close();
            invalidator.close();
            registrations.forEach(Registration::cancel);
        }
    }
}
