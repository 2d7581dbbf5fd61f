package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What keeps load off the database. */
class CacheLoadsTest {
    private static final Duration LONG = Duration.ofHours(1);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    @OnEveryDeployment
    void aHerdOnThreeInstancesLoadsOnceAndBlocksNoOtherKey(Deployment deployment) {
        List<Cache<Long, String>> caches = Stream.generate(
                        () -> fleet.builder(deployment).loadLease(LONG).build())
                .limit(3)
                .toList();
        fleet.insert(4);
        assertThat(herd(caches, 0).map(CompletableFuture::join)).containsOnly("v1");
        assertThat(fleet.queries).hasValue(1);

        Fleet.PausedLoad slow = fleet.pauseLoad(caches.get(0), 1);
        var waiting = herd(caches, 1);
        assertThat(List.of(fleet.read(caches.get(0), 0), fleet.read(caches.get(0), 2)))
                .containsOnly("v1");
        slow.resume();
        assertThat(waiting.map(CompletableFuture::join)).containsOnly("v1");
        assertThat(fleet.queries).hasValue(3);
    }

    private Stream<CompletableFuture<String>> herd(List<Cache<Long, String>> caches, long id) {
        return IntStream.range(0, 100 * caches.size())
                .mapToObj(reader -> fleet.async(() -> fleet.read(caches.get(reader % caches.size()), id)))
                .toList()
                .stream();
    }

    @Test
    void anotherInstanceTakesOverFromOneThatDied() {
        Cinnabar doomed = fleet.client(Deployment.EMBEDDED);
        Cache<Long, String> dying = doomed.<Long, String>cache("rows", String.class)
                .loadLease(Duration.ofMillis(400))
                .build();
        var others = Stream.generate(
                        () -> fleet.builder(Deployment.EMBEDDED).loadLease(LONG).build())
                .limit(2)
                .toList();
        fleet.insert(1);
        fleet.pauseLoad(dying, 0);
        doomed.close();
        assertThat(herd(others, 0).map(CompletableFuture::join)).containsOnly("v1");
        assertThat(fleet.queries).hasValue(2);
    }

    @Test
    void overlappingBatchesLoadEachKeyOnce() {
        var caches = Stream.generate(
                        () -> fleet.builder(Deployment.EMBEDDED).loadLease(LONG).build())
                .limit(2)
                .toList();
        List<Long> ids = fleet.insert(200);
        Queue<Long> loaded = new ConcurrentLinkedQueue<>();
        var batches = IntStream.range(0, 8)
                .mapToObj(seed -> fleet.async(() -> {
                    List<Long> shuffled = new ArrayList<>(ids);
                    Collections.shuffle(shuffled, new Random(seed));
                    return caches.get(seed % 2).getAll(shuffled, missing -> {
                        loaded.addAll(missing);
                        return fleet.queryAll(missing);
                    });
                }))
                .toList();
        batches.forEach(batch -> assertThat(batch.join()).isEqualTo(fleet.rows));
        assertThat(loaded).hasSameSizeAs(ids);
    }

    @OnEveryDeployment
    void aLookupOrLoaderThatGivesUpFreesItsLease(Deployment deployment) {
        Cache<Long, String> a = fleet.builder(deployment).loadLease(LONG).build();
        Cache<Long, String> b = fleet.builder(deployment).loadLease(LONG).build();
        fleet.insert(3);
        Lookup<String> vetoed = a.lookup(0L, null);
        assertThat(vetoed.isHit()).isFalse();
        CompletableFuture<String> waiter = fleet.async(() -> fleet.read(b, 0));
        vetoed.close();
        assertThat(waiter.join()).isEqualTo("v1");
        assertThat(vetoed.fill("late")).isFalse();

        assertThatThrownBy(() -> a.get(1L, id -> {
                    throw new AssertionError("broken");
                }))
                .hasMessage("broken");
        assertThat(fleet.async(() -> fleet.read(b, 1)).join()).isEqualTo("v1");

        Lookup<String> outer = a.lookup(2L, null);
        assertThat(a.get(2L, id -> "nested")).isEqualTo("nested");
        assertThat(outer.fill("filled")).isTrue();
        assertThat(b.lookup(2L, null).value()).isEqualTo("filled");
    }

    @Test
    void aForgottenLookupEndsWithItsLeaseAndASlowOneStillFills() {
        Cache<Long, String> cache = fleet.builder(Deployment.EMBEDDED)
                .loadLease(Duration.ofMillis(100))
                .maxConcurrentLoads(1, Deployment.PATIENCE)
                .build();
        Lookup<String> slow = cache.lookup(0L, null);
        Lookup<String> takeover = fleet.async(() -> cache.lookup(0L, null)).join();
        assertThat(takeover.isHit()).isFalse();
        assertThat(slow.fill("v1")).isTrue();
        assertThat(takeover.fill("v1")).isFalse();
    }

    @Test
    void loadsBeyondTheBoundAreRefused() {
        Cache<Long, String> cache = fleet.builder(Deployment.EMBEDDED)
                .loadLease(LONG)
                .maxConcurrentLoads(2, Duration.ofMillis(20))
                .build();
        fleet.insert(3);
        Fleet.PausedLoad first = fleet.pauseLoad(cache, 0);
        fleet.pauseLoad(cache, 1);
        assertThatThrownBy(() -> fleet.read(cache, 2)).isInstanceOf(CacheOverloadedException.class);
        assertThat(fleet.queries).hasValue(2);
        first.resume();
        assertThat(fleet.read(cache, 2)).isEqualTo("v1");
    }

    @OnEveryDeployment
    void logicalExpiryServesTheOldValueDuringOneRefresh(Deployment deployment) {
        var caches = Stream.generate(() -> fleet.builder(deployment)
                        .loadLease(LONG)
                        .refreshAfterWrite(Duration.ofMillis(50))
                        .build())
                .limit(2)
                .toList();
        caches.get(0).put(1L, "v1");
        CompletableFuture<String> refreshed = new CompletableFuture<>();
        Function<Long, String> slow = id -> {
            fleet.queries.incrementAndGet();
            return refreshed.join();
        };
        eventually().until(() -> "v1".equals(caches.get(0).get(1L, slow)) && fleet.queries.get() > 0);
        for (int read = 0; read < 50; read++) {
            assertThat(caches.get(read % 2).get(1L, slow)).isEqualTo("v1");
        }
        assertThat(fleet.queries).hasValue(1);
        refreshed.complete("v2");
        eventually().until(() -> "v2".equals(caches.get(1).getIfPresent(1L)));
    }

    @Test
    void anExpiredValueOutlivesTheDatabaseButNotAnInvalidation() {
        Cache<Long, String> cache = fleet.builder(Deployment.EMBEDDED)
                .expireAfterWrite(Duration.ofMillis(20))
                .staleIfError(LONG)
                .build();
        Function<Long, String> down = id -> {
            fleet.queries.incrementAndGet();
            throw new IllegalStateException("database down");
        };
        cache.put(1L, "v1");
        eventually().until(() -> cache.getIfPresent(1L) == null);
        for (int read = 0; read < 100; read++) {
            assertThat(cache.get(1L, down)).isEqualTo("v1");
        }
        assertThat(cache.stats().staleServed()).isEqualTo(100);
        assertThat(fleet.queries).hasValueLessThan(100);
        try (Lookup<String> lookup = cache.lookup(1L, null)) {
            assertThat(List.of(lookup.isHit(), lookup.hasStaleValue(), lookup.value()))
                    .isEqualTo(List.of(false, true, "v1"));
        }
        cache.invalidate(1L);
        assertThatThrownBy(() -> cache.get(1L, down)).hasMessage("database down");
    }

    @OnEveryDeployment
    void theFilterStopsUnknownKeysAndNeverARealOne(Deployment deployment) {
        Cinnabar client = fleet.client(deployment);
        BloomFilter filter =
                client.bloomFilter("ids", 1000).falsePositiveRate(1e-6).build();
        Cache<Long, String> cache = client.<Long, String>cache("rows", String.class)
                .bloomFilter(filter)
                .build();
        fleet.insert(10);
        filter.rebuild(fleet.rows.keySet()::stream);
        assertThat(fleet.read(cache, 100)).isNull();
        assertThat(cache.getAll(LongStream.range(100, 300).boxed().toList(), fleet::queryAll))
                .isEmpty();
        assertThat(fleet.queries).hasValue(0);

        fleet.rows.putAll(Map.of(100L, "invalidated", 101L, "put", 102L, "imported", 103L, "lost"));
        cache.invalidate(100L);
        cache.put(101L, "put");
        assertThat(List.of(fleet.read(cache, 1), fleet.read(cache, 100))).containsExactly("v1", "invalidated");
        assertThat(filter.mightContain(101L)).isTrue();
        cache.clear();
        assertThat(fleet.read(cache, 102)).isEqualTo("imported");

        filter.rebuild(Stream::empty);
        deployment.topology().onEveryPrimary("DEL", fleet.prefix + "bloom:{ids}");
        assertThat(fleet.read(cache, 103)).isEqualTo("lost");
        assertThat(filter.isReady()).isFalse();
    }
}
