package dev.cinnabar.toolkit.cache;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.TypeOf;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CacheTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    record Order(long id, Instant placed, LocalDate due, List<Long> items, Set<Line> lines, Map<String, Long> totals) {}

    record Line(String sku, int count) {}

    @OnEveryDeployment
    void readsGoThroughBothLevelsAndWritesReachOtherInstances(Deployment deployment) {
        Cache<Long, String> a = fleet.cache(deployment);
        Cache<Long, String> b = fleet.cache(deployment);
        fleet.insert(2);
        for (var cache : List.of(a, a, b, b)) {
            assertThat(fleet.read(cache, 1)).isEqualTo("v1");
        }
        assertThat(fleet.queries).hasValue(1);
        assertThat(a.stats()).extracting("misses", "redisHits", "localHits").containsExactly(1L, 0L, 1L);
        assertThat(b.stats()).extracting("misses", "redisHits", "localHits").containsExactly(0L, 1L, 1L);
        assertThat(List.of(a.stats().hitRate(), b.stats().hitRate())).containsExactly(0.5, 1.0);

        assertThat(a.put(1L, "v2")).isTrue();
        assertThat(a.getIfPresent(1L)).isEqualTo("v2");
        eventually().until(() -> "v2".equals(b.getIfPresent(1L)));
        assertThat(a.invalidate(1L)).isTrue();
        assertThat(a.getIfPresent(1L)).isNull();
        eventually().until(() -> !b.peek(1L).isHit());

        fleet.rows.put(5L, "");
        for (var cache : List.of(a, a, b, b)) {
            assertThat(fleet.read(cache, 4)).isNull();
            assertThat(fleet.read(cache, 5)).isEmpty();
        }
        assertThat(fleet.queries).hasValue(3);
        assertThat(b.peek(4L).isHit()).isTrue();
        assertThat(lifetimes(deployment, "4")).singleElement().matches(millis -> millis > 0 && millis <= 30_000);
    }

    private List<Long> lifetimes(Deployment deployment, String idPattern) {
        List<Long> lifetimes = new ArrayList<>();
        for (int port : deployment.topology().primaryPorts()) {
            try (RespClient server = new RespClient(port)) {
                server.call("KEYS", fleet.prefix + "*:e:" + idPattern)
                        .texts()
                        .forEach(key -> lifetimes.add(server.call("PTTL", key).number()));
            }
        }
        return lifetimes;
    }

    @OnEveryDeployment
    void batchesLoadOnlyWhatIsMissingAndSpreadOverTheShards(Deployment deployment) {
        Cache<Long, String> a = fleet.cache(deployment);
        Cache<Long, String> b = fleet.cache(deployment);
        List<Long> ids = fleet.insert(300);
        a.warmUp(ids.subList(0, 250), 100, fleet::queryAll);
        assertThat(fleet.queries).hasValue(3);

        List<Long> wanted = List.of(299L, 7L, 1000L, 7L, 3L);
        Map<Long, String> found = b.getAll(wanted, missing -> {
            assertThat(missing).containsExactly(299L, 1000L);
            return fleet.queryAll(missing);
        });
        assertThat(found.keySet()).containsExactly(299L, 7L, 3L);
        assertThat(a.getAll(wanted, fleet::queryAll)).isEqualTo(found);
        assertThat(fleet.queries).hasValue(4);
        assertThat(deployment.topology().onEveryPrimary("KEYS", fleet.prefix + "*:e:*"))
                .allMatch(keys -> !keys.items().isEmpty());

        ids.forEach(id -> fleet.rows.put(id, "v2"));
        a.invalidateAll(ids);
        eventually().until(() -> b.getAll(ids, fleet::queryAll).equals(fleet.rows));
    }

    @OnEveryDeployment
    void clearingAndTagsRemoveTheirOwnEntriesEverywhere(Deployment deployment) {
        Function<Cinnabar, Cache<Long, String>> users = client -> client.<Long, String>cache("user", String.class)
                .tags((id, row) -> List.of("rest " + id % 2, "all"))
                .build();
        Cinnabar first = fleet.client(deployment);
        Cache<Long, String> a = users.apply(first);
        Cache<Long, String> b = users.apply(fleet.client(deployment));
        Cache<Long, String> neighbour = first.<Long, String>cache("user2", String.class)
                .localMaximumSize(0)
                .build();
        List<Long> ids = fleet.insert(100);
        List.of(a, b, neighbour).forEach(cache -> cache.getAll(ids, fleet::queryAll));
        ids.forEach(id -> fleet.rows.put(id, "v2"));

        a.invalidateTag("rest 1");
        Map<Long, String> expected = ids.stream().collect(Collectors.toMap(id -> id, id -> id % 2 == 1 ? "v2" : "v1"));
        assertThat(a.getAll(ids, fleet::queryAll)).isEqualTo(expected);
        eventually().until(() -> b.getAll(ids, fleet::queryAll).equals(expected));

        a.clear();
        assertThat(ids).allMatch(id -> a.getIfPresent(id) == null);
        eventually().until(() -> ids.stream().allMatch(id -> b.getIfPresent(id) == null));
        assertThat(neighbour.getAll(ids, fleet::queryAll).values()).containsOnly("v1");
    }

    @Test
    void clearingNeverWalksTheDatabase() {
        Topology server =
                fleet.closing(StandaloneTopology.any("--rename-command", "KEYS", "", "--rename-command", "SCAN", ""));
        Cache<Long, String> cache = fleet.closing(
                        Deployment.patient(Cinnabar.builder(server.uri())).connect())
                .<Long, String>cache("user", String.class)
                .build();
        List<Long> ids = fleet.insert(2500);
        cache.getAll(ids, fleet::queryAll);
        assertThat(fleet.queries).hasValue(3);
        assertThat(cache.clear()).isTrue();
        assertThat(cache.getAll(ids, missing -> Map.of())).isEmpty();
    }

    @Test
    void everyWayOfWritingGivesASpreadExpiry() {
        Deployment deployment = Deployment.EMBEDDED;
        Cache<Long, String> cache = fleet.builder(deployment)
                .expireAfterWrite(Duration.ofHours(10))
                .refreshAfterWrite(Duration.ofMillis(1))
                .build();
        List<Long> ids = fleet.insert(100);
        ids.subList(0, 20).forEach(id -> cache.put(id, "v1"));
        ids.subList(20, 60).forEach(id -> fleet.read(cache, id));
        cache.getAll(ids.subList(60, 80), fleet::queryAll);
        cache.warmUp(ids.subList(80, 100), 7, fleet::queryAll);
        ids.forEach(id -> fleet.rows.put(id, "v2"));
        eventually()
                .until(() -> !cache.getAll(ids.subList(40, 60), fleet::queryAll).containsValue("v1"));

        List<Long> minutes = lifetimes(deployment, "*").stream()
                .map(millis -> millis / 60_000)
                .toList();
        assertThat(minutes).hasSize(100).allMatch(left -> left >= 535 && left <= 600);
        assertThat(Set.copyOf(minutes)).hasSizeGreaterThan(20);
        try (RespClient server =
                new RespClient(deployment.topology().primaryPorts().get(0))) {
            assertThat(deployment.topology().keys(fleet.prefix + "*"))
                    .allMatch(key -> server.call("PTTL", key).number() > 0);
        }
    }

    @Test
    void ordinaryTypesTravelAndUnreadableOnesAreReplaced() {
        Cache<Object, String> a =
                fleet.client(Deployment.EMBEDDED).cache("mixed", String.class).build();
        Cache<Object, String> b =
                fleet.client(Deployment.EMBEDDED).cache("mixed", String.class).build();
        Order order = new Order(
                1,
                Instant.now(),
                LocalDate.of(2020, 2, 29),
                List.of(1L, 2L),
                Set.of(new Line("a", 2)),
                Map.of("net", 3L));
        Type longs = new TypeOf<List<Long>>() {}.type();
        a.withValueType(Order.class).put("order", order);
        a.withValueType(longs).put("longs", List.of(1L));
        assertThat(b.withValueType(Order.class).getIfPresent("order")).isEqualTo(order);
        assertThat(b.withValueType(longs).getIfPresent("longs")).isEqualTo(List.of(1L));

        assertThat(b.withValueType(Line.class).get("longs", key -> new Line("new", 1)))
                .isEqualTo(new Line("new", 1));
        assertThat(b.stats().unreadableEntries()).isEqualTo(1);
        assertThat(a.withValueType(Line.class).getIfPresent("longs")).isEqualTo(new Line("new", 1));
    }

    @Test
    void aValueThatCannotBeWrittenStillRemovesTheOldOne() {
        Cache<Long, Object> cache = fleet.client(Deployment.EMBEDDED)
                .<Long, Object>cache("any", Object.class)
                .build();
        cache.put(1L, "old");
        Object unstorable = Thread.currentThread();
        assertThat(cache.put(1L, unstorable)).isTrue();
        assertThat(cache.get(1L, id -> unstorable)).isSameAs(unstorable);
        assertThat(cache.stats().unstorableValues()).isEqualTo(2);
        assertThat(cache.get(1L, id -> "new")).isEqualTo("new");
    }

    @OnEveryDeployment
    void keysAreTheSameExactlyWhenTheirTextIs(Deployment deployment) {
        Cache<Object, Integer> a =
                fleet.client(deployment).cache("}{", Integer.class).build();
        Cache<Object, Integer> b =
                fleet.client(deployment).cache("}{", Integer.class).build();
        List<Object> keys = List.of(
                "",
                "%",
                "a{b}",
                "{}x",
                "\ud800",
                "\ud801",
                "?",
                -7,
                42L,
                "042",
                "99999999999999999999",
                List.of("a,b"),
                List.of("a", "b"),
                List.of(),
                List.of(""),
                new Line("a", 1),
                UUID.randomUUID());
        keys.forEach(key -> a.put(key, keys.indexOf(key)));
        keys.forEach(key -> assertThat(b.getIfPresent(key)).isEqualTo(keys.indexOf(key)));
        assertThat(b.getIfPresent(List.of("a", 1L))).isEqualTo(keys.indexOf(new Line("a", 1)));

        a.invalidateAll(keys.stream()
                .map(CacheKeyText::of)
                .map(CacheKeyText.Verbatim::new)
                .toList());
        eventually().until(() -> keys.stream().allMatch(key -> b.getIfPresent(key) == null));
        assertThatThrownBy(() -> a.getIfPresent(new Object())).hasMessageContaining("cannot be a key");
    }

    @Test
    void theLocalLevelKeepsBothLimitsAndEntriesExpire() {
        Cinnabar client = fleet.client(Deployment.EMBEDDED);
        Cache<Long, String> few = client.<Long, String>cache("few", String.class)
                .localMaximumSize(10)
                .build();
        Cache<Long, String> small = client.<Long, String>cache("small", String.class)
                .localMaximumBytes(100_000)
                .build();
        for (long id = 0; id < 50; id++) {
            few.put(id, "x");
            small.put(id, "x".repeat(20_000));
        }
        assertThat(few.stats().localSize()).isBetween(1L, 10L);
        assertThat(small.stats().localSize()).isBetween(1L, 5L);

        Cache<Long, String> brief = client.<Long, String>cache("brief", String.class)
                .expireAfterWrite(Duration.ofMillis(200))
                .build();
        brief.put(1L, "x");
        eventually().until(() -> brief.getIfPresent(1L) == null);
    }

    @Test
    void hitsFromManyThreadsAreAllCounted() {
        Cache<Long, String> cache = fleet.builder(Deployment.EMBEDDED)
                .localExpireAfterWrite(Duration.ofHours(1))
                .build();
        cache.put(1L, "v1");
        Stream.generate(() -> fleet.async(() -> LongStream.range(0, 1000)
                        .filter(read -> cache.peek(1L).isHit())
                        .count()))
                .limit(300)
                .toList()
                .forEach(hits -> assertThat(hits.join()).isEqualTo(1000));
        assertThat(cache.stats().localHits() + cache.stats().redisHits()).isEqualTo(300_000);
    }

    @Test
    void badSettingsAreNamed() {
        CacheBuilder<Long, String> builder = fleet.builder(Deployment.EMBEDDED);
        assertThatThrownBy(() -> builder.expireAfterWrite(Duration.ZERO)).hasMessageContaining("expireAfterWrite");
        assertThatThrownBy(() -> builder.jitter(Double.NaN)).hasMessageContaining("jitter");
        Cache<Long, String> cache = builder.build();
        assertThatThrownBy(builder::build).hasMessageContaining("already has a cache named rows");
        cache.close();
        assertThatThrownBy(() -> cache.invalidate(1L)).hasMessageContaining("closed");
        assertThat(builder.build().invalidate(1L)).isTrue();
        assertThatThrownBy(builder.refreshAfterWrite(Duration.ofDays(1))::build)
                .hasMessageContaining("must be shorter");
    }
}
