package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnClusters;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.TypeOf;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Callers stay apart, a fault stays in its shard, and a flush or a moved clock revives nothing. */
class CacheGuaranteesTest {
    private static final Duration LONG = Duration.ofHours(1);
    private static final TypeOf<List<String>> WORDS = new TypeOf<>() {};

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private CacheBuilder<Long, String> on(String uri) {
        return fleet.closing(Deployment.patient(Cinnabar.builder(uri)).connect())
                .<Long, String>cache("rows", String.class)
                .localExpireAfterWrite(LONG);
    }

    private CacheBuilder<Long, List<String>> lists() {
        return fleet.client(Deployment.EMBEDDED).cache("lists", WORDS);
    }

    @Test
    void aChangeToAResultReachesNobodyElse() {
        var a = lists().build();
        var b = lists().build();
        a.get(1L, id -> new ArrayList<>(List.of("loaded"))).clear();
        List<String> put = new ArrayList<>(List.of("put"));
        a.put(2L, put);
        put.clear();
        for (var cache : List.of(a, a, b, b, b)) {
            var both = cache.getAll(List.of(1L, 2L), missing -> null);
            assertThat(both.values()).containsExactly(List.of("loaded"), List.of("put"));
            both.values().forEach(List::clear);
            cache.getIfPresent(1L).clear();
        }
    }

    @Test
    void readersOfOneLoadGetACopyEach() {
        var cache = lists().loadLease(LONG).build();
        Lookup<List<String>> load = cache.lookup(1L, null);
        var readers = Stream.generate(
                        () -> fleet.async(() -> cache.get(1L, id -> null).remove(0)))
                .limit(20)
                .toList();
        load.fill(new ArrayList<>(List.of("only")));
        assertThat(readers.stream().map(CompletableFuture::join)).containsOnly("only");
    }

    @Test
    void immutableValuesAreSharedAndOthersOnRequest() {
        var careful = lists().build();
        var sharing = lists().shareMutableValues(true).build();
        careful.put(1L, List.of("tea"));
        sharing.put(2L, new ArrayList<>(List.of("tea")));
        eventually()
                .untilAsserted(() -> assertThat(careful.getIfPresent(1L))
                        .isNotNull()
                        .isSameAs(careful.peek(1L).value()));
        eventually()
                .untilAsserted(() -> assertThat(sharing.getIfPresent(2L))
                        .isNotNull()
                        .isSameAs(sharing.peek(2L).value()));
        assertThat(careful.getIfPresent(2L)).containsExactly("tea").isNotSameAs(careful.getIfPresent(2L));
    }

    /** The released version stored JSON in the same entries. */
    @Test
    void instancesWithDifferentCodecsMissEachOthersValuesAndStillInvalidateThem() {
        Cache<Long, Object> old = fleet.client(Deployment.EMBEDDED)
                .<Long, Object>cache("any", Codec.json(Object.class))
                .build();
        Cache<Long, Object> current = fleet.client(Deployment.EMBEDDED)
                .<Long, Object>cache("any", Object.class)
                .build();
        long id = 0;
        for (Object value : List.of("tea", 7, true, List.of("a"))) {
            old.put(++id, value);
            assertThat(current.getIfPresent(id)).isNull();
            current.put(++id, value);
            assertThat(old.getIfPresent(id)).isNull();
        }
        old.invalidate(2L);
        eventually().until(() -> current.getIfPresent(2L) == null);
        assertThat(fleet.client(Deployment.EMBEDDED)
                        .<Long, String>cache("any", String.class)
                        .codecs(Codecs.json())
                        .build()
                        .getIfPresent(1L))
                .isEqualTo("tea");
    }

    @Test
    void afterALoadThatBroughtNothingReadersDoNotWaitForEachOther() {
        var caches = Stream.generate(
                        () -> fleet.builder(Deployment.EMBEDDED).loadLease(LONG).build())
                .limit(2)
                .toList();
        Lookup<String> vetoed = caches.get(0).lookup(1L, null);
        var readers = LongStream.range(0, 8)
                .mapToObj(
                        reader -> fleet.async(() -> caches.get((int) reader % 2).lookup(1L, null)))
                .toList();
        vetoed.close();
        assertThat(readers.stream().map(CompletableFuture::join)).noneMatch(Lookup::isHit);
    }

    @Test
    void theDefaultBoundHoldsBackABurstAndFailsNoLoad() {
        Cache<Long, String> cache =
                fleet.builder(Deployment.EMBEDDED).maxConcurrentLoads(2).build();
        AtomicInteger running = new AtomicInteger();
        long start = System.nanoTime();
        var loads = LongStream.range(0, 8)
                .mapToObj(id -> fleet.async(() -> cache.get(id, key -> {
                    long doublings = Math.min(10, (System.nanoTime() - start) / 500_000_000);
                    assertThat(running.incrementAndGet()).isLessThanOrEqualTo(2 << doublings);
                    eventually().until(() -> running.get() == 8);
                    return "v1";
                })))
                .toList();
        assertThat(loads.stream().map(CompletableFuture::join)).containsOnly("v1");
    }

    @Test
    void aNestedLoadNeedsNoPlaceOfItsOwn() {
        Cache<Long, String> cache = fleet.builder(Deployment.EMBEDDED)
                .maxConcurrentLoads(1, Duration.ZERO)
                .build();
        assertThat(cache.get(1L, id -> cache.get(2L, inner -> "nested"))).isEqualTo("nested");
    }

    private static void whileOneShardDenies(Deployment deployment, String command, Runnable work) {
        try (RespClient shard =
                new RespClient(deployment.topology().primaryPorts().get(0))) {
            shard.call("ACL", "SETUSER", "default", "-" + command);
            try {
                work.run();
            } finally {
                shard.call("ACL", "SETUSER", "default", "+@all");
            }
        }
    }

    @OnClusters
    void aShardThatRefusesReadsCostsOnlyItsOwnKeys(Deployment deployment) {
        Cache<Long, String> cache =
                fleet.builder(deployment).localMaximumSize(0).build();
        List<Long> ids = fleet.insert(40);
        cache.getAll(ids, fleet::queryAll);
        whileOneShardDenies(deployment, "mget", () -> {
            List<Long> served =
                    ids.stream().filter(id -> cache.getIfPresent(id) != null).toList();
            long refused =
                    ids.stream().filter(id -> !served.contains(id)).findAny().orElseThrow();
            for (int read = 0; read < 40; read++) {
                fleet.read(cache, refused);
            }
            assertThat(served).isNotEmpty().allMatch(id -> cache.getIfPresent(id) != null);
            assertThat(cache.getAll(ids, missing -> Map.of())).containsOnlyKeys(served);
        });
    }

    @OnClusters
    void aTagThatOneShardRefusesIsDoneOnceOnTheOthers(Deployment deployment) {
        var caches = Stream.generate(() -> fleet.builder(deployment)
                        .tags((id, row) -> List.of("all"))
                        .localExpireAfterWrite(LONG)
                        .build())
                .limit(2)
                .toList();
        Cache<Long, String> cache = caches.get(0);
        List<Long> ids = fleet.insert(40);
        caches.forEach(each -> each.getAll(ids, fleet::queryAll));
        ids.forEach(id -> fleet.rows.put(id, "v2"));
        whileOneShardDenies(deployment, "@scripting", () -> {
            assertThat(cache.invalidateTag("all")).isFalse();
            assertThat(cache.getAll(ids, fleet::queryAll)).isEqualTo(fleet.rows);
            assertThat(cache.stats().pendingInvalidations()).isBetween(1L, RedisLevel.BUCKETS - 1L);
            assertThat(ids).anyMatch(id -> "v2".equals(cache.getIfPresent(id)));
            eventually()
                    .until(() -> ids.stream()
                            .anyMatch(id -> "v2".equals(caches.get(1).getIfPresent(id))));
        });
        eventually().until(() -> caches.get(1).getAll(ids, fleet::queryAll).equals(fleet.rows));
    }

    @Test
    void aTagIsInvalidatedOnAServerThatIsOutOfMemory() {
        Topology server = fleet.closing(Deployment.newServer());
        var a = on(server.uri()).tags((id, row) -> List.of("all")).build();
        var b = on(server.uri()).tags((id, row) -> List.of("all")).build();
        fleet.insert(1);
        fleet.holdLocally(b, 0);
        server.onEveryPrimary("CONFIG", "SET", "maxmemory", 1);
        assertThat(a.invalidateTag("all")).isTrue();
        eventually().until(() -> b.getIfPresent(0L) == null);
    }

    @OnEveryDeployment
    void aWritersOwnNoteDoesNotHideAnothersPut(Deployment deployment) {
        var a = fleet.builder(deployment).putWindow(LONG).build();
        var b = fleet.builder(deployment).putWindow(LONG).build();
        b.put(1L, "newer");
        a.put(1L, "older");
        a.put(1L, "older");
        b.put(2L, "newer");
        a.invalidate(2L);
        a.put(2L, "older");
        assertThat(List.of(a.peek(1L), a.peek(2L))).noneMatch(Lookup::isHit);
    }

    @Test
    void aFlushEmptiesTheLocalLevelAndHidesNoOverlap() {
        CinnabarServer server = fleet.closing(CinnabarServer.start());
        RespClient admin = fleet.closing(new RespClient(server.port()));
        var a = (FrameworkCache<Long, String>)
                on(server.uri()).putWindow(LONG).localMaximumSize(0).build();
        var b = on(server.uri()).putWindow(LONG).build();
        Moment begun = Moment.now();
        b.put(1L, "newer");
        eventually().until(() -> !a.heardNoWriteSince(1L, begun));
        admin.call("FLUSHALL");
        eventually().until(() -> b.getIfPresent(1L) == null);

        a.put(1L, "older");
        a.put(2L, "alone", begun);
        assertThat(a.getIfPresent(1L)).isNull();
        assertThat(a.getIfPresent(2L)).isEqualTo("alone");
    }

    @Test
    void aManualClockReachesTheLocalLevel() {
        ManualClock clock = new ManualClock();
        CinnabarServer server =
                fleet.closing(CinnabarServer.builder().clock(clock).start());
        var unaware = on(server.uri()).build();
        Cache<Long, String> aware = fleet.closing(Deployment.patient(Cinnabar.builder(server.uri()))
                        .clock(clock)
                        .connect())
                .<Long, String>cache("rows", String.class)
                .build();
        fleet.insert(1);
        List.of(aware, unaware).forEach(cache -> fleet.holdLocally(cache, 0));
        clock.advance(LONG);
        assertThat(aware.getIfPresent(0L)).isNull();
        eventually().until(() -> unaware.getIfPresent(0L) == null);
    }

    @Test
    void aStepOfTheServersClockHidesNoWrite() {
        AtomicLong ahead = new AtomicLong();
        CinnabarServer server = fleet.closing(CinnabarServer.builder()
                .clock(() -> Instant.now().plusSeconds(ahead.get()))
                .start());
        var a = on(server.uri()).build();
        Moment begun = Moment.now();
        on(server.uri()).build().invalidate(1L);
        for (int step = 0; step < 3; step++) {
            ahead.addAndGet(500);
            a.getIfPresent(1L);
            a.get(1L, id -> "old", begun);
            assertThat(a.getIfPresent(1L)).isNull();
        }
        eventually().until(() -> a.offer(1L, "new", Moment.now()));
    }

    @Test
    void aTextThatLooksLikeAListIsItsOwnKeyInTheLocalLevel() {
        Cache<Object, String> cache = fleet.client(Deployment.EMBEDDED)
                .<Object, String>cache("texts", String.class)
                .build();
        cache.get(List.of("a", "b"), key -> "list");
        assertThat(cache.get("[a,b]", key -> "old")).isEqualTo("old");
        cache.invalidate("[a,b]");
        assertThat(cache.get("[a,b]", key -> "new")).isEqualTo("new");
    }
}
