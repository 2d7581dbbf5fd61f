package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each way in which an old value could be written back. */
class CacheRacesTest {
    private static final Duration LONG = Duration.ofHours(1);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    @OnEveryDeployment
    void aFillThatRacedAnyKindOfWriteIsDropped(Deployment deployment) {
        Cache<Long, String> a = fleet.builder(deployment).loadLease(LONG).build();
        Cache<Long, String> b = fleet.builder(deployment).loadLease(LONG).build();
        List<Consumer<Long>> writes = List.of(a::invalidate, b::invalidate, id -> b.put(id, "v2"), id -> b.clear());
        for (long id : fleet.insert(writes.size())) {
            Fleet.PausedLoad slow = fleet.pauseLoad(a, id);
            fleet.rows.put(id, "v2");
            writes.get((int) id).accept(id);
            assertThat(fleet.async(() -> fleet.read(a, id)).join()).isEqualTo("v2");
            assertThat(slow.resume()).isEqualTo("v1");
            assertThat(List.of(fleet.read(a, id), fleet.read(b, id))).containsOnly("v2");
        }
        assertThat(a.stats().droppedFills()).isEqualTo(writes.size());
    }

    @OnEveryDeployment
    void aFillWhoseTagWasInvalidatedIsDroppedAndLostBookkeepingIsAMiss(Deployment deployment) {
        Cache<Long, String> cache = fleet.builder(deployment)
                .localMaximumSize(0)
                .tags((id, row) -> List.of("tag " + id))
                .build();
        fleet.insert(4);
        Fleet.PausedLoad slow = fleet.pauseLoad(cache, 0);
        cache.invalidateTag("tag 0");
        slow.resume();
        assertThat(cache.getIfPresent(0L)).isNull();

        fleet.read(cache, 1);
        cache.invalidateTag("tag 1");
        evict(deployment, "*:tags");
        cache.invalidateTag("other");
        assertThat(cache.getIfPresent(1L)).isNull();

        slow = fleet.pauseLoad(cache, 2);
        evict(deployment, "*:e:2");
        slow.resume();
        assertThat(cache.getIfPresent(2L)).isNull();

        fleet.read(cache, 3);
        cache.clear();
        evict(deployment, "*}");
        assertThat(cache.getIfPresent(3L)).isNull();

        Moment begun = Moment.now();
        cache.invalidate(3L);
        evict(deployment, "*:writes");
        cache.get(3L, id -> "from an old snapshot", begun);
        assertThat(cache.getIfPresent(3L)).isNull();
    }

    @OnEveryDeployment
    void largeValuesFollowTheSameRulesAndLeaveNoUploadBehind(Deployment deployment) {
        List<Cache<Long, String>> caches = Stream.generate(() -> fleet.builder(deployment)
                        .expireAfterWrite(LONG)
                        .loadLease(LONG)
                        .tags((id, row) -> List.of("tag " + id))
                        .build())
                .limit(2)
                .toList();
        Cache<Long, String> a = caches.get(0);
        Cache<Long, String> b = caches.get(1);
        String large = "é".repeat(50_000);
        LongStream.range(0, 3).forEach(id -> fleet.rows.put(id, large + id));

        assertThat(List.of(fleet.read(a, 0), fleet.read(b, 0))).containsOnly(large + 0);
        assertThat(fleet.queries).hasValue(1);
        Moment slowWriter = Moment.now();
        a.put(0L, large + "put", Moment.now());
        eventually().until(() -> (large + "put").equals(b.getIfPresent(0L)));
        Key entry = Key.raw(deployment.topology().keys(fleet.prefix + "*:e:0").get(0));
        assertThat(fleet.client(deployment).internal().call("PTTL", entry).asLong())
                .isGreaterThan(LONG.toMillis() / 2);
        b.put(0L, large + "older", slowWriter);
        assertThat(b.getIfPresent(0L)).isNull();

        List<Runnable> writes = List.of(() -> b.invalidate(1L), () -> b.invalidateTag("tag 2"));
        for (long id = 1; id <= 2; id++) {
            Fleet.PausedLoad slow = fleet.pauseLoad(a, id);
            writes.get((int) id - 1).run();
            slow.resume();
            assertThat(b.getIfPresent(id)).isNull();
        }
        assertThat(deployment.topology().keys(fleet.prefix + "*:upload:*")).isEmpty();
    }

    private void evict(Deployment deployment, String pattern) {
        assertThat(deployment.topology().keys(fleet.prefix + pattern)).isNotEmpty();
        for (int port : deployment.topology().primaryPorts()) {
            try (RespClient server = new RespClient(port)) {
                server.call("KEYS", fleet.prefix + pattern).texts().forEach(key -> server.call("DEL", key));
            }
        }
    }

    @Test
    void aNoticeThatOvertakesAReplyVoidsIt() {
        FaultProxy proxy = fleet.closing(new FaultProxy());
        Cache<Long, String> a = fleet.cache(Deployment.EMBEDDED);
        Cache<Long, String> b = fleet.builder(Deployment.EMBEDDED, proxy).build();
        fleet.insert(2);
        fleet.read(a, 0);
        fleet.holdLocally(b, 1);

        long reads = mgetCalls();
        proxy.holdReplies(FaultProxy.Traffic.COMMANDS);
        CompletableFuture<String> delayed = fleet.async(() -> fleet.read(b, 0));
        eventually().until(() -> mgetCalls() > reads);
        fleet.rows.put(0L, "v2");
        a.invalidate(0L);
        a.invalidate(1L);
        eventually().until(() -> b.stats().localSize() == 0);
        proxy.restore();

        assertThat(delayed.join()).isEqualTo("v1");
        assertThat(fleet.read(b, 0)).isEqualTo("v2");
    }

    @OnEveryDeployment
    void aPutReachesOtherLocalLevelsWithoutARead(Deployment deployment) {
        Cache<Long, String> a = fleet.cache(deployment);
        Cache<Long, String> b = fleet.cache(deployment);
        fleet.insert(1);
        fleet.holdLocally(b, 0);
        AtomicInteger round = new AtomicInteger();
        // A put that seems to overlap the last one evicts, so it is tried until one is stored.
        eventually().until(() -> {
            String row = "v" + round.incrementAndGet() + "'";
            fleet.holdLocally(b, 0);
            long before = b.stats().redisHits() + b.stats().misses();
            Moment begun = Moment.now();
            fleet.rows.put(0L, row);
            a.put(0L, row, begun);
            eventually().until(() -> row.equals(fleet.read(b, 0)));
            return b.stats().redisHits() + b.stats().misses() == before;
        });

        fleet.rows.put(0L, "large".repeat(2000));
        a.put(0L, fleet.rows.get(0L), Moment.now());
        fleet.holdLocally(b, 0);
    }

    @Test
    void aLatePutNoticeDoesNotUndoThisInstancesWrites() {
        FaultProxy proxy = fleet.closing(new FaultProxy());
        Cache<Long, String> a = fleet.builder(Deployment.EMBEDDED)
                .tags((id, row) -> List.of(row))
                .build();
        Cache<Long, String> b = fleet.builder(Deployment.EMBEDDED, proxy)
                .tags((id, row) -> List.of(row))
                .build();
        List<Consumer<Long>> writes = List.of(
                id -> b.put(id, "v3", Moment.now()), b::invalidate, id -> b.invalidateTag("v2"), id -> b.clear());
        for (long id : fleet.insert(writes.size())) {
            long marker = id + 100;
            fleet.rows.put(marker, "v1");
            fleet.holdLocally(b, id);
            proxy.holdReplies(FaultProxy.Traffic.SUBSCRIPTIONS);
            a.put(id, "v2", Moment.now());
            fleet.rows.put(id, "v3");
            writes.get((int) id).accept(id);
            fleet.holdLocally(b, marker);
            a.invalidate(marker);
            proxy.restore();
            eventually().until(() -> b.getIfPresent(marker) == null);

            assertThat(fleet.read(b, id)).isEqualTo("v3");
        }
    }

    @OnEveryDeployment
    void manyKeysAreInvalidatedEverywhereAndRemembered(Deployment deployment) {
        Cache<Long, String> a = fleet.cache(deployment);
        Cache<Long, String> b = fleet.cache(deployment);
        List<Long> held = fleet.insert(300);
        b.getAll(held, fleet::queryAll);
        Moment begun = Moment.now();
        // Enough for several batches, with the cached keys last.
        assertThat(a.invalidateAll(LongStream.range(-9000, 299).boxed().toList()))
                .isTrue();

        eventually().until(() -> b.stats().localSize() <= 1);
        assertThat(held).filteredOn(id -> a.getIfPresent(id) != null).containsExactly(299L);
        assertThat(held.subList(0, 299)).noneMatch(id -> a.offer(id, "from an old snapshot", begun));
    }

    private static long mgetCalls() {
        String stats = Deployment.EMBEDDED
                .topology()
                .onEveryPrimary("INFO", "commandstats")
                .get(0)
                .text();
        return Long.parseLong(stats.replaceFirst("(?s).*cmdstat_mget:calls=(\\d+).*", "$1"));
    }

    @OnEveryDeployment
    void overlappingPutsEvict(Deployment deployment) {
        Cache<Long, String> a =
                fleet.builder(deployment).localMaximumSize(0).putWindow(LONG).build();
        Cache<Long, String> b =
                fleet.builder(deployment).localMaximumSize(0).putWindow(LONG).build();
        a.put(1L, "v1");
        a.put(1L, "v2");
        assertThat(b.getIfPresent(1L)).isEqualTo("v2");
        b.put(1L, "perhaps older");
        assertThat(a.getIfPresent(1L)).isNull();

        Moment slowWriter = Moment.now();
        b.put(2L, "v2", Moment.now());
        a.put(2L, "v1", slowWriter);
        assertThat(b.getIfPresent(2L)).isNull();
        a.put(2L, "v3", Moment.now());
        assertThat(b.getIfPresent(2L)).isEqualTo("v3");
    }

    @OnEveryDeployment
    void aTransactionThatBeganBeforeAWriteDoesNotCache(Deployment deployment) {
        Cache<Long, String> a = fleet.builder(deployment)
                .tags((id, row) -> List.of("tag " + id))
                .build();
        Cache<Long, String> b = fleet.cache(deployment);
        List<Consumer<Long>> writes =
                List.of(a::invalidate, b::invalidate, id -> b.clear(), id -> b.invalidateTag("tag " + id));
        for (long id = 0; id < writes.size(); id++) {
            Moment begun = Moment.now();
            writes.get((int) id).accept(id);
            assertThat(a.get(id, key -> "old", begun)).isEqualTo("old");
            assertThat(a.getIfPresent(id)).isNull();
            a.get(id, key -> "new", Moment.now());
            assertThat(b.getIfPresent(id)).isEqualTo("new");
        }
    }

    @Test
    void aJournalThatOverflowsForgetsSafely() {
        AtomicReference<Duration> behind = new AtomicReference<>(LONG);
        CinnabarServer server = fleet.closing(CinnabarServer.builder()
                .clock(() -> Instant.now().minus(behind.get()))
                .start());
        Supplier<Cache<String, String>> connect = () -> fleet.closing(
                        Deployment.patient(Cinnabar.builder(server.uri())).connect())
                .<String, String>cache("rows", String.class)
                .build();
        List<String> oneBucket = IntStream.range(0, 1 << 12) // "Aa" and "BB" have the same hash.
                .mapToObj(n ->
                        Integer.toBinaryString(n | 1 << 12).replace("0", "Aa").replace("1", "BB"))
                .toList();
        // The bucket's journal begins with its first use, and cannot vouch for a moment before that. A slow reply
        // makes a moment seem earlier than it was, so the first use is put well in the past.
        connect.get().getIfPresent(oneBucket.get(0));
        behind.set(Duration.ZERO);

        Cache<String, String> cache = connect.get();
        Moment begun = Moment.now();
        cache.invalidateAll(oneBucket.subList(0, 1500));
        cache.get(oneBucket.get(0), key -> "old", begun);
        cache.get(oneBucket.get(4000), key -> "never written", begun);
        cache.invalidateAll(oneBucket.subList(1500, 4000));
        cache.get(oneBucket.get(1), key -> "old", begun);
        assertThat(cache.getAll(oneBucket, missing -> Map.of()).values()).containsExactly("never written");
    }

    @Test
    void aSecondInvalidationRemovesWhatALaggingReplicaGave() {
        Duration lag = Duration.ofMillis(500);
        Cache<Long, String> cache =
                fleet.builder(Deployment.EMBEDDED).invalidateAgainAfter(lag).build();
        Cache<Long, String> other = fleet.cache(Deployment.EMBEDDED);
        // A round counts only if its read came before the second invalidation.
        eventually().until(() -> {
            long start = System.nanoTime();
            cache.invalidate(1L);
            other.get(1L, id -> "lagging");
            return "lagging".equals(cache.getIfPresent(1L)) && System.nanoTime() - start < lag.toNanos();
        });
        eventually().until(() -> other.getIfPresent(1L) == null);
    }
}
