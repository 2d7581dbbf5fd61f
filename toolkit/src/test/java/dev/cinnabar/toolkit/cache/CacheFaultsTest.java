package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnClusters;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OnReplicatedDeployments;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CacheFaultsTest {
    private static final Duration LONG = Duration.ofHours(1);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final FaultProxy proxy = fleet.closing(new FaultProxy());

    private CacheBuilder<Long, String> impatient(Deployment deployment) {
        return fleet.impatient(deployment, proxy)
                .<Long, String>cache("rows", String.class)
                .localExpireAfterWrite(LONG);
    }

    @OnEveryDeployment
    void aCutOrSilentSubscriptionDropsTheLocalLevel(Deployment deployment) {
        Cache<Long, String> a = fleet.cache(deployment);
        Cache<Long, String> b = impatient(deployment).build();
        fleet.insert(1);
        List<Runnable> faults = List.of(proxy::refuse, () -> proxy.blackHole(Traffic.SUBSCRIPTIONS), () -> {});
        for (Runnable fault : faults) {
            fleet.holdLocally(b, 0);
            fault.run();
            String written = fleet.rows.merge(0L, "+", String::concat);
            a.invalidate(0L);
            eventually().until(() -> written.equals(fleet.read(b, 0)));
            proxy.restore();
            eventually().until(() -> {
                long hits = b.stats().localHits();
                assertThat(fleet.read(b, 0)).isEqualTo(written);
                return b.stats().localHits() > hits;
            });
        }
    }

    @OnEveryDeployment
    void aFailedInvalidationIsReportedAndRetried(Deployment deployment) {
        Cache<Long, String> a = impatient(deployment).build();
        Cache<Long, String> b =
                fleet.builder(deployment).localExpireAfterWrite(LONG).build();
        List<Long> ids = fleet.insert(2);
        ids.forEach(id -> List.of(a, b).forEach(cache -> fleet.holdLocally(cache, id)));
        proxy.refuse();
        ids.forEach(id -> fleet.rows.put(id, "v2"));
        assertThat(a.invalidate(0L)).isFalse();
        assertThat(a.put(1L, "v2")).isFalse();
        assertThat(a.stats().failedInvalidations()).isEqualTo(2);

        proxy.restore();
        eventually().until(() -> {
            assertThat(a.getAll(ids, fleet::queryAll)).isEqualTo(fleet.rows);
            return a.stats().pendingInvalidations() == 0;
        });
        eventually().until(() -> b.getAll(ids, fleet::queryAll).equals(fleet.rows));
    }

    @Test
    void aServerThatIsOutOfMemoryStillLosesTheOldValue() {
        Topology server = fleet.closing(Deployment.newServer());
        Cinnabar client =
                fleet.closing(Deployment.patient(Cinnabar.builder(server.uri())).connect());
        BloomFilter filter = client.bloomFilter("ids", 100).build();
        Cache<Long, String> cache = client.<Long, String>cache("rows", String.class)
                .bloomFilter(filter)
                .build();
        filter.rebuild(Stream::empty);
        cache.put(0L, "v1");
        server.onEveryPrimary("CONFIG", "SET", "maxmemory", 1);
        fleet.rows.putAll(Map.of(0L, "v2", 1L, "new"));
        assertThat(cache.invalidateAll(List.of(0L, 1L))).isFalse();
        assertThat(server.keys("*:e:*")).isEmpty();
        assertThat(cache.getAll(List.of(0L, 1L), fleet::queryAll)).isEqualTo(fleet.rows);

        server.onEveryPrimary("CONFIG", "SET", "maxmemory", 0);
        eventually().until(() -> cache.stats().pendingInvalidations() == 0);
        assertThat(filter.mightContain(1L)).isTrue();
    }

    @Test
    void aLargeValueThatTheServerRefusesStillRemovesTheOldOne() {
        Topology server = fleet.closing(Deployment.newServer());
        Cache<Long, String> cache = fleet.closing(
                        Deployment.patient(Cinnabar.builder(server.uri())).connect())
                .<Long, String>cache("rows", String.class)
                .loadLease(LONG)
                .build();
        String large = "x".repeat(100_000);
        cache.put(0L, "v1");
        Lookup<String> miss = cache.lookup(1L, null);
        server.onEveryPrimary("CONFIG", "SET", "maxmemory", 1);

        assertThat(cache.put(0L, large)).isTrue();
        assertThat(miss.fill(large)).isFalse();

        assertThat(server.keys("*:e:*")).isEmpty();
        assertThat(cache.getIfPresent(0L)).isNull();
    }

    @Test
    void aLongOutageCollapsesIntoAClear() {
        Cache<Long, String> cache = impatient(Deployment.EMBEDDED).build();
        fleet.insert(1);
        fleet.holdLocally(cache, 0);
        proxy.refuse();
        cache.invalidateAll(LongStream.range(0, 100_010).boxed().toList());
        assertThat(cache.stats().pendingInvalidations()).isLessThan(100);
        proxy.restore();
        eventually().until(() -> cache.stats().pendingInvalidations() == 0);
        assertThat(cache.getIfPresent(0L)).isNull();
    }

    @Test
    void whileRedisIsSilentReadsGoToTheLoaderOrTheFallback() {
        Cinnabar client = fleet.impatient(Deployment.EMBEDDED, proxy);
        Cache<Long, String> cache =
                client.<Long, String>cache("rows", String.class).build();
        Cache<Long, String> sheltered = client.<Long, String>cache("other", String.class)
                .fallback(id -> "sorry")
                .build();
        List<Long> ids = fleet.insert(30);
        proxy.blackHole(Traffic.ALL);
        ids.forEach(id -> assertThat(fleet.read(cache, id)).isEqualTo("v1"));
        assertThat(cache.getAll(ids, fleet::queryAll)).isEqualTo(fleet.rows);
        assertThat(fleet.read(sheltered, 1)).isEqualTo("sorry");
        assertThat(cache.stats().degradedReads()).isEqualTo(60);

        Fleet.PausedLoad slow = fleet.pauseLoad(cache, 0);
        fleet.rows.put(0L, "v2");
        CompletableFuture<String> later = fleet.async(() -> fleet.read(cache, 0));
        eventually().until(() -> cache.stats().degradedReads() == 62);
        slow.resume();
        assertThat(later.join()).isEqualTo("v2");

        proxy.restore();
        fleet.holdLocally(cache, 1);
        fleet.holdLocally(sheltered, 1);
    }

    @Test
    void aCacheStartsWhileRedisIsDown() {
        proxy.refuse();
        Cinnabar client = fleet.closing(Deployment.EMBEDDED
                .builder(fleet.prefix, proxy)
                .startWhileDown(true)
                .connect());
        Cache<Long, String> cache =
                client.<Long, String>cache("rows", String.class).build();
        fleet.insert(1);
        assertThat(fleet.read(cache, 0)).isEqualTo("v1");
        proxy.restore();
        fleet.holdLocally(cache, 0);
    }

    @OnEveryDeployment
    void flushedScriptsGoUnnoticed(Deployment deployment) {
        Cache<Long, String> cache =
                fleet.builder(deployment).localMaximumSize(0).build();
        fleet.insert(2);
        for (int round = 0; round < 2; round++) {
            assertThat(List.of(cache.clear(), cache.put(0L, "put"), cache.invalidate(1L), cache.invalidateTag("t")))
                    .containsOnly(true);
            assertThat(List.of(fleet.read(cache, 0), fleet.read(cache, 1))).containsExactly("put", "v1");
            deployment.topology().onEveryPrimary("SCRIPT", "FLUSH");
        }
        assertThat(cache.stats().degradedReads()).isZero();
    }

    @Test
    void aRestartFromAnOldSnapshotRevivesNothing() {
        ServerProcess server = fleet.closing(ServerProcess.any());
        Supplier<Cinnabar> connect =
                () -> fleet.closing(Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()))
                        .connect());
        try (Cinnabar before = connect.get();
                RespClient admin = server.connect()) {
            Cache<Long, String> cache =
                    before.<Long, String>cache("rows", String.class).build();
            BloomFilter filter = before.bloomFilter("ids", 100).build();
            filter.rebuild(Stream::empty);
            cache.put(1L, "v1");
            admin.call("SAVE");
            cache.invalidate(1L);
            filter.add(2L);
        }
        server.restart();
        Cinnabar after = connect.get();
        assertThat(after.<Long, String>cache("rows", String.class).build().getIfPresent(1L))
                .isNull();
        assertThat(after.bloomFilter("ids", 100).build().mightContain(2L)).isTrue();
    }

    @OnReplicatedDeployments
    void aFailoverVoidsWhatThePrimaryHeld(Deployment deployment) {
        assertVoidedBy(deployment, slot -> deployment.replicated().failover(slot));
    }

    @OnClusters
    void aSlotMigrationKeepsInvalidationsComing(Deployment deployment) {
        assertVoidedBy(deployment, slot -> deployment.sharded().migrateSlot(slot));
    }

    private void assertVoidedBy(Deployment deployment, IntConsumer changePrimary) {
        Cache<Long, String> a =
                fleet.builder(deployment).localExpireAfterWrite(LONG).build();
        Cache<Long, String> b =
                fleet.builder(deployment).localExpireAfterWrite(LONG).build();
        fleet.insert(1);
        List.of(a, b).forEach(cache -> fleet.holdLocally(cache, 0));
        fleet.rows.put(0L, "its invalidation was lost");
        changePrimary.accept(
                Key.raw(deployment.topology().keys(fleet.prefix + "*:e:0").get(0))
                        .slot());
        List.of(a, b).forEach(cache -> fleet.holdLocally(cache, 0));

        fleet.rows.put(0L, "v3");
        a.invalidate(0L);
        List.of(a, b).forEach(cache -> fleet.holdLocally(cache, 0));
    }
}
