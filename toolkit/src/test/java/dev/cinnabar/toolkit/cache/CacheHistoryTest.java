package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnStressDeployments;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Three instances read and write rising versions while loaders pause and connections are cut or go silent. Every read is then held
 * against the writes that had returned before it began. The seed fixes each thread's choices, not their interleaving.
 */
class CacheHistoryTest {
    private static final long SEED = Long.getLong("seed", 20_270_101);
    private static final int ROUNDS = Integer.getInteger("rounds", 10);
    private static final int STEPS = 25;
    private static final int KEYS = 4;
    private static final int INSTANCES = 3;

    /** The documented bound for other instances' local levels. */
    private static final Duration BOUND = Duration.ofSeconds(3);

    /** Below the default, so that noticing a silent connection leaves a busy machine time to spare. */
    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final SplittableRandom seeds = new SplittableRandom(SEED);
    private final AtomicLongArray database = new AtomicLongArray(KEYS);
    private final Queue<Write> writes = new ConcurrentLinkedQueue<>();
    private final Queue<Observation> reads = new ConcurrentLinkedQueue<>();
    private final List<FaultProxy> proxies = Stream.generate(() -> fleet.closing(new FaultProxy()))
            .limit(INSTANCES)
            .toList();

    private record Write(int instance, int key, long version, boolean confirmed, long returnedNanos) {}

    private record Observation(int instance, int key, long version, long begunNanos) {}

    private interface Subject {
        long read(int key, LongSupplier loader, SplittableRandom random);

        boolean written(int key, long version, Moment begun, SplittableRandom random);
    }

    @OnStressDeployments
    void noReadGetsAValueThatWasInvalidatedBeforeIt(Deployment deployment) {
        // Instance 0 has no local level, so it shows what is in Redis.
        List<Cache<Integer, Long>> caches = IntStream.range(0, INSTANCES)
                .mapToObj(instance -> client(deployment, instance)
                        .<Integer, Long>cache("versions", Long.class)
                        .localMaximumSize(instance == 0 ? 0 : 100)
                        .localExpireAfterWrite(Duration.ofHours(1))
                        .loadLease(Duration.ofMillis(200))
                        .tags((key, version) -> List.of("tag " + key))
                        .build())
                .toList();
        for (int round = 0; round < ROUNDS; round++) {
            if (round == ROUNDS / 2) {
                proxies.get(1).blackHole(FaultProxy.Traffic.SUBSCRIPTIONS);
                proxies.get(1).restore(); // The connections that it caught stay silent.
            }
            run(caches.stream().map(CacheHistoryTest::subject).toList());
            // The next write would hide a missed notice, so the writers rest while the reads go on.
            eventually().until(() -> readEverything(caches));
        }
        assertThat(staleReads()).as("seed " + SEED).isEmpty();
        assertThat(caches.stream()
                        .mapToLong(cache -> cache.stats().droppedFills())
                        .sum())
                .isPositive();
    }

    /** Returns whether every instance has the latest version of every key. */
    private boolean readEverything(List<Cache<Integer, Long>> caches) {
        boolean current = true;
        for (int instance = 0; instance < INSTANCES; instance++) {
            for (int key = 0; key < KEYS; key++) {
                long begun = System.nanoTime();
                long version = caches.get(instance).get(key, database::get);
                reads.add(new Observation(instance, key, version, begun));
                current &= version == database.get(key);
            }
        }
        return current;
    }

    @Test
    void theSameHistoryCatchesPlainCacheAside() {
        List<Subject> plain = IntStream.range(0, INSTANCES)
                .mapToObj(instance ->
                        cacheAside(client(Deployment.EMBEDDED, instance).internal()))
                .toList();
        eventually().pollInSameThread().until(() -> {
            run(plain);
            return !staleReads().isEmpty();
        });
    }

    private Cinnabar client(Deployment deployment, int instance) {
        return fleet.closing(
                Deployment.connectImpatient(deployment.builder(fleet.prefix, proxies.get(instance)), TIMEOUT));
    }

    private static Subject subject(Cache<Integer, Long> cache) {
        return new Subject() {
            @Override
            public long read(int key, LongSupplier loader, SplittableRandom random) {
                switch (random.nextInt(4)) {
                    case 0 -> {
                        return cache.getAll(List.of(key), keys -> Map.of(key, loader.getAsLong()))
                                .get(key);
                    }
                    case 1 -> {
                        Moment begun = Moment.now();
                        long snapshot = loader.getAsLong();
                        return cache.get(key, unused -> snapshot, begun);
                    }
                    default -> {
                        return cache.get(key, unused -> loader.getAsLong());
                    }
                }
            }

            @Override
            public boolean written(int key, long version, Moment begun, SplittableRandom random) {
                int choice = random.nextInt(40);
                return choice == 0
                        ? cache.clear()
                        : choice == 1
                                ? cache.invalidateTag("tag " + key)
                                : choice < 16 ? cache.put(key, version, begun) : cache.invalidate(key);
            }
        };
    }

    private static Subject cacheAside(Redis redis) {
        KeySpace keys = redis.keys("plain");
        return new Subject() {
            @Override
            public long read(int key, LongSupplier loader, SplittableRandom random) {
                try {
                    Reply cached = redis.call("GET", keys.key("" + key));
                    long version = cached.isNil() ? loader.getAsLong() : cached.asLong();
                    if (cached.isNil()) {
                        redis.call("SET", keys.key("" + key), version, "EX", 600);
                    }
                    return version;
                } catch (UnavailableException e) {
                    return loader.getAsLong();
                }
            }

            @Override
            public boolean written(int key, long version, Moment begun, SplittableRandom random) {
                try {
                    redis.call("DEL", keys.key("" + key));
                    return true;
                } catch (UnavailableException e) {
                    return false;
                }
            }
        };
    }

    private void run(List<Subject> subjects) {
        List<CompletableFuture<?>> threads = new ArrayList<>();
        for (int thread = 0; thread < 4 * INSTANCES; thread++) {
            int instance = thread % INSTANCES;
            SplittableRandom random = seeds.split();
            threads.add(fleet.async(() -> {
                for (int step = 0; step < STEPS; step++) {
                    step(instance, subjects.get(instance), random);
                }
                return null;
            }));
        }
        threads.forEach(CompletableFuture::join);
    }

    private void step(int instance, Subject subject, SplittableRandom random) {
        int key = random.nextInt(KEYS);
        int choice = random.nextInt(500);
        if (choice == 0) {
            proxies.get(instance).cut(List.of(FaultProxy.Traffic.values()).get(random.nextInt(3)));
        } else if (choice < 100) {
            Moment begun = Moment.now();
            long version = database.incrementAndGet(key);
            pauseSometimes(random);
            boolean confirmed = subject.written(key, version, begun, random);
            writes.add(new Write(instance, key, version, confirmed, System.nanoTime()));
        } else {
            long begun = System.nanoTime();
            LongSupplier loader = () -> {
                long version = database.get(key);
                pauseSometimes(random);
                return version;
            };
            reads.add(new Observation(instance, key, subject.read(key, loader, random), begun));
        }
    }

    private static void pauseSometimes(SplittableRandom random) {
        if (random.nextInt(3) == 0) {
            LockSupport.parkNanos(random.nextLong(10_000_000));
        }
    }

    private List<String> staleReads() {
        List<String> stale = new ArrayList<>();
        for (Observation read : reads) {
            for (Write write : writes) {
                boolean own = write.instance == read.instance;
                long grace = own || read.instance == 0 ? 0 : BOUND.toNanos();
                if (write.key == read.key
                        && write.version > read.version
                        && (own || write.confirmed)
                        && read.begunNanos - write.returnedNanos > grace) {
                    stale.add(read + " after " + write);
                }
            }
        }
        return stale;
    }
}
