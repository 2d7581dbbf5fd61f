package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.Polling;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.ShardedTopology;
import dev.cinnabar.toolkit.limit.Decision;
import dev.cinnabar.toolkit.lock.Hold;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every recipe under the eviction policies that hosted services set. */
class EvictionTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private static CinnabarBuilder at(int port) {
        return Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + port));
    }

    private static CinnabarServer embedded(String policy, ManualClock clock) {
        return CinnabarServer.builder()
                .clock(clock)
                .option("maxmemory-policy", policy)
                .start();
    }

    /** A call to each recipe whose keys expire. The results depend only on the calls so far and on the time. */
    private static List<Supplier<Object>> calls(
            Cinnabar cinnabar, String who, String request, int amount, Duration life) {
        return List.of(
                () -> cinnabar.rateLimiters().fixedWindow("n", 3, life).tryAcquire(who, 3),
                () -> cinnabar.rateLimiters().slidingWindow("n", 3, life).tryAcquire(who, 3),
                () -> cinnabar.rateLimiters().tokenBucket("n", 3, 1, life).tryAcquire(who, 3),
                () -> cinnabar.counters("n").expiringAfter(life).add(who, amount, request),
                () -> cinnabar.counters("n").expiringAfter(life).add(who, amount),
                () -> cinnabar.counters("n").get(who),
                () -> cinnabar.counters("n").reset(who),
                () -> cinnabar.carts("n").expiringAfter(life).add(who, "tea", amount, request),
                () -> cinnabar.carts("n").items(who),
                () -> cinnabar.leaderboard("n")
                        .firstComeFirst()
                        .daily(ZoneOffset.UTC, life)
                        .increment(who, amount, request),
                () -> cinnabar.leaderboard("n")
                        .firstComeFirst()
                        .daily(ZoneOffset.UTC, life)
                        .top(5),
                () -> cinnabar.leaderboard("n")
                        .firstComeFirst()
                        .daily(ZoneOffset.UTC, life)
                        .remove(who),
                () -> cinnabar.likes("n").toggle("tea", who, request),
                () -> cinnabar.locks()
                        .withFixedLease(life)
                        .semaphore(who, 2)
                        .tryAcquire()
                        .isPresent(),
                () -> CompletableFuture.supplyAsync(() -> cinnabar.locks()
                                .withFixedLease(life)
                                .lock(who + request)
                                .tryAcquire()
                                .map(hold -> {
                                    hold.close();
                                    return hold.fencingToken();
                                }))
                        .join(),
                () -> {
                    cinnabar.accessList("n").denied().add(who, life);
                    return cinnabar.accessList("n").denied().page(0, 5);
                },
                () -> {
                    cinnabar.uniqueVisitors("n", ZoneOffset.UTC, life).visit(who);
                    return cinnabar.uniqueVisitors("n", ZoneOffset.UTC, life).today();
                },
                () -> cinnabar.sessions("n", String.class)
                        .idleTimeout(life)
                        .login(who, request)
                        .length(),
                () -> cinnabar.sessions("n", String.class).list(who).size());
    }

    @Test
    void storedDeadlinesGiveTheSameAnswersAsTtlsAndAreSwept() {
        ManualClock clock = new ManualClock(Instant.parse("2030-01-01T22:00:00Z"));
        try (CinnabarServer plain = embedded("noeviction", clock);
                CinnabarServer evicting = embedded("volatile-lru", clock);
                Cinnabar control = at(plain.port()).clock(clock).connect();
                Cinnabar subject = at(evicting.port()).clock(clock).connect()) {
            Random random = new Random(1);
            for (int step = 0; step < 3000; step++) {
                String who = "user" + random.nextInt(2);
                String request = "r" + random.nextInt(20);
                int amount = random.nextInt(5) - 2;
                Duration life = Duration.ofMinutes(10 + 30 * random.nextInt(2));
                List<Supplier<Object>> expected = calls(control, who, request, amount, life);
                int call = random.nextInt(expected.size());
                assertThat(calls(subject, who, request, amount, life).get(call).get())
                        .as("step %d, call %d", step, call)
                        .isEqualTo(expected.get(call).get());
                if (random.nextInt(8) == 0) {
                    clock.advance(Duration.ofMinutes(5L * random.nextInt(3)).plusMillis(random.nextInt(2)));
                }
            }
            assertThat(Polling.call(evicting.port(), "INFO", "keyspace").text()).contains("expires=0");
            clock.advance(Duration.ofDays(3));
            eventually()
                    .untilAsserted(() -> assertThat(
                                    Polling.call(evicting.port(), "KEYS", "*").texts())
                            .isSubsetOf("cinnabar:likes:{n|tea}", "cinnabar:deadlines:{stored}"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"volatile-lru", "volatile-ttl"})
    void nothingIsForgottenWhenMemoryIsFull(String policy) throws Exception {
        try (ServerProcess server = ServerProcess.any("--maxmemory", "8mb", "--maxmemory-policy", policy);
                RespClient other = server.connect();
                Cinnabar first = at(server.port()).connect();
                Cinnabar second = at(server.port()).connect()) {
            Hold hold = first.locks().withFixedLease(HOUR).lock("a").acquire();
            String token = first.sessions("n", String.class).login("ann", "phone");
            assertThat(calls(first, "ann", "r", 1, HOUR).subList(0, 4).stream().map(Supplier::get))
                    .doesNotContainNull();
            first.carts("n").add("ann", "tea", 2);

            for (int count = 0; count < 400; count++) {
                other.call("SET", "cached" + count, "x".repeat(50_000), "EX", 100_000_000);
            }
            assertThat(other.run("INFO stats")).doesNotContain("evicted_keys:0");
            // Data that cannot be evicted now drives out every key that has a TTL.
            int filled = 0;
            while (!other.call("SET", "kept" + filled, "x".repeat(50_000)).isError()) {
                filled++;
            }
            hold.extend(HOUR);
            other.call("CONFIG", "SET", "maxmemory", "20mb");

            assertThat(second.locks().lock("a").tryAcquire()).isEmpty();
            assertThat(second.sessions("n", String.class).find(token)).isPresent();
            assertThat(calls(second, "ann", "r", 1, HOUR).subList(0, 3))
                    .noneMatch(call -> ((Decision) call.get()).allowed());
            assertThat(second.counters("n").add("ann", 1, "r")).isOne();
            assertThat(second.carts("n").items("ann")).containsEntry("tea", 2);
            hold.close();
            assertThat(second.locks().lock("a").tryAcquire()).isPresent();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void aFullServerStillFindsAndRenewsASession(String policy) {
        try (ServerProcess server = ServerProcess.any("--maxmemory-policy", policy);
                RespClient admin = server.connect();
                Cinnabar cinnabar = at(server.port()).connect()) {
            var sessions = cinnabar.sessions("n", String.class);
            String token = sessions.idleTimeout(HOUR).login("ann", "phone");
            Instant firstEnd = sessions.list("ann").get(0).expiresAt();
            admin.run("CONFIG SET maxmemory 1");
            assertThat(sessions.idleTimeout(HOUR.multipliedBy(2)).find(token)).isPresent();
            assertThat(sessions.list("ann").get(0).expiresAt()).isAfter(firstEnd);
            assertThatThrownBy(() -> sessions.login("bob", "phone")).hasMessageContaining("OOM");
        }
    }

    @Test
    void aDeadHoldersLockEndsOnTimeAlsoAfterThePolicyHasChanged() throws Exception {
        ManualClock clock = new ManualClock();
        try (CinnabarServer server = embedded("volatile-lru", clock)) {
            try (Cinnabar dead = at(server.port()).connect()) {
                dead.locks().withFixedLease(HOUR).lock("a").acquire();
                eventually()
                        .until(() -> Polling.call(server.port(), "EXISTS", "cinnabar:deadlines:{stored}")
                                        .number()
                                == 1);
            }
            Polling.call(server.port(), "CONFIG", "SET", "maxmemory-policy", "noeviction");
            try (Cinnabar next = at(server.port()).connect()) {
                clock.advance(HOUR);
                assertThat(next.locks().lock("a").tryAcquire()).isEmpty();
                clock.advance(Duration.ofMillis(1));
                assertThat(next.locks().lock("a").tryAcquire()).isPresent();
            }
        }
    }

    @Test
    void aTtlFromAnOlderClientOverridesAStoredDeadline() throws Exception {
        ManualClock clock = new ManualClock();
        try (CinnabarServer server = embedded("volatile-lru", clock);
                Cinnabar cinnabar = at(server.port()).connect()) {
            cinnabar.locks().lock("a").acquire().close();
            Polling.call(server.port(), "SET", "cinnabar:lock:{a}", "0".repeat(16) + "-older", "PX", HOUR.toMillis());
            clock.advance(Duration.ofMinutes(59));
            assertThat(cinnabar.locks().lock("a").tryAcquire()).isEmpty();
        }
    }

    @OnClusters
    void deadlinesWorkInEverySlotOfACluster(Deployment deployment) {
        ShardedTopology cluster = deployment.sharded();
        String prefix = Deployment.newPrefix();
        cluster.onEveryPrimary("SET", prefix + "deadlines:{stored}", "");
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            for (int user = 0; user < 50; user++) {
                cinnabar.counters("short").expiringAfter(Duration.ofMillis(1)).add("u" + user, 1);
                assertThat(calls(cinnabar, "u" + user, "r", 1, HOUR).stream().map(Supplier::get))
                        .doesNotContainNull();
            }
            assertThat(cluster.keys(prefix + "deadlines:*")).hasSizeGreaterThan(50);
            eventually().until(() -> cluster.keys(prefix + "counter:{short*").isEmpty());
        }
    }

    @Test
    void ourServerIsRefusedWithoutMaxmemoryTooSinceItEvictsWhenItsHeapIsFull() {
        try (CinnabarServer server = CinnabarServer.builder()
                        .option("maxmemory-policy", "allkeys-lru")
                        .start();
                Cinnabar cinnabar = at(server.port()).connect()) {
            assertThatThrownBy(cinnabar::locks).hasMessageContaining("maxmemory-policy allkeys-lru");
        }
    }

    @Test
    void aServerThatEvictsAnyKeyServesOnlyCaches() {
        try (ServerProcess evicting = ServerProcess.any("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru");
                CinnabarServer keeping = CinnabarServer.start();
                Cinnabar lone = at(evicting.port()).connect();
                Cinnabar split = at(keeping.port())
                        .cachesOn("redis://127.0.0.1:" + evicting.port())
                        .connect()) {
            List<Supplier<Object>> refused = new ArrayList<>(calls(lone, "ann", "r", 1, HOUR));
            refused.addAll(List.of(
                    () -> lone.leaderboard("n"),
                    () -> lone.checkIns("n", ZoneOffset.UTC),
                    () -> lone.follows("n"),
                    () -> lone.tags("n"),
                    () -> lone.feeds("n", String.class, 1)));
            refused.forEach(call -> assertThatThrownBy(call::get).hasMessageContaining("maxmemory-policy allkeys-lru"));

            assertThat(calls(split, "ann", "r", 1, HOUR).stream().map(Supplier::get))
                    .doesNotContainNull();
            assertThat(split.cache("n", String.class).build().get(1, key -> "one"))
                    .isEqualTo("one");
            assertThat(Polling.call(evicting.port(), "KEYS", "*").texts())
                    .isNotEmpty()
                    .allMatch(key -> key.startsWith("cinnabar:cache"));
            assertThat(Polling.call(keeping.port(), "KEYS", "cinnabar:cache*").texts())
                    .isEmpty();
            evicting.kill();
            eventually().until(() -> split.health().status() == Health.Status.DEGRADED);
        }
    }
}
