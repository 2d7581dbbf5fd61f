package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.board.Standing;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.social.Feeds;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The faults that sales, queues, boards, counters and the social kit all meet in the same way. */
class RecipeFaultsTest {
    private final String prefix = Deployment.newPrefix();

    @AutoClose
    private final FaultProxy proxy = new FaultProxy();

    /** Each adds one under the name, at most once for a request id, and returns how many there are. */
    private static List<LongSupplier> writes(Cinnabar cinnabar, String name, String requestId) {
        return List.of(
                () -> cinnabar.leaderboard(name).increment(name, 1, requestId),
                () -> cinnabar.carts(name).add(name, name, 1, requestId),
                () -> cinnabar.counters(name).add(name, 1, requestId),
                () -> {
                    cinnabar.queue("q" + name, String.class).send(requestId, name);
                    return cinnabar.queue("q" + name, String.class).size().ready();
                },
                () -> {
                    FlashSale sale = cinnabar.flashSale(name);
                    sale.offer(name, Offer.of(10).limitPerBuyer(10));
                    sale.reserve(name, name, requestId);
                    return 10L - sale.available(name);
                },
                () -> {
                    cinnabar.likes(name).toggle(name, requestId, requestId);
                    return cinnabar.likes(name).count(name);
                },
                () -> {
                    cinnabar.follows(name).follow(requestId, name);
                    assertThat(cinnabar.follows(name).followingCount(requestId)).isOne();
                    return cinnabar.follows(name).followerCount(name);
                },
                () -> {
                    Feeds<String> feeds = cinnabar.feeds(name, String.class, 10);
                    feeds.addToAll(List.of(name), name, requestId);
                    return feeds.latest(name, 0, 10).size();
                });
    }

    private static void assertEachGives(long count, List<LongSupplier> writes) {
        assertThat(writes.stream().map(write -> Instance.insist(write::getAsLong)))
                .containsOnly(count);
    }

    @OnEveryDeployment
    void aWriteWhoseReplyWasLostCountsOnceWhenRepeated(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix, proxy).connect()) {
            assertEachGives(1, writes(cinnabar, "n", "first"));
            for (LongSupplier write : writes(cinnabar, "n", "lost-reply")) {
                proxy.cutAfterRequest("lost-reply");
                assertThatThrownBy(write::getAsLong).isInstanceOf(OutcomeUnknownException.class);
                assertThat(Instance.insist(write::getAsLong)).isEqualTo(2);
            }
            deployment.topology().onEveryPrimary("SCRIPT", "FLUSH");
            assertEachGives(3, writes(cinnabar, "n", "after-flush"));
        }
    }

    @OnEveryDeployment
    void anOutageRefusesEveryWriteAndNoneIsAppliedLater(Deployment deployment) {
        try (Cinnabar cinnabar =
                Deployment.connectImpatient(deployment.builder(prefix, proxy), Duration.ofMillis(200))) {
            proxy.blackHole(Traffic.ALL);
            writes(cinnabar, "n", "swallowed")
                    .forEach(write -> assertThatThrownBy(write::getAsLong).isInstanceOf(UnavailableException.class));
            proxy.refuse();
            eventually().until(() -> cinnabar.health().status() == Health.Status.DOWN);
            writes(cinnabar, "n", "refused")
                    .forEach(write -> assertThatThrownBy(write::getAsLong).isInstanceOf(NotSentException.class));
            proxy.restore();
            assertEachGives(1, writes(cinnabar, "n", "after"));
        }
    }

    @OnEveryDeployment
    void namesWithBracesShareNothingAndSpreadOverThePrimaries(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            for (String name : List.of("a{b}", "{}x", "}{", "{{a}}", "", "%", "a", "a}:ready", "a|a")) {
                assertEachGives(1, writes(cinnabar, name, "request{" + name));
            }
            assertThat(deployment.topology().onEveryPrimary("KEYS", prefix + "*"))
                    .noneMatch(keys -> keys.items().isEmpty());
            assertThatThrownBy(() -> cinnabar.leaderboard("b").set("\ud800", 1)).hasMessageContaining("surrogate");
        }
    }

    @Test
    void aServerThatCouldEvictTheirKeysIsRefused() {
        List<Consumer<Cinnabar>> recipes = List.of(
                cinnabar -> cinnabar.queue("q", String.class),
                cinnabar -> cinnabar.flashSale("s"),
                cinnabar -> cinnabar.writeBehindCounters("c", Duration.ofDays(1), (source, number, amounts) -> {}));
        try (ServerProcess server = ServerProcess.any(
                "--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru", "--rename-command", "CONFIG", "")) {
            String uri = "redis://127.0.0.1:" + server.port();
            try (Cinnabar strict = Deployment.patient(Cinnabar.builder(uri)).connect();
                    Cinnabar daring = Deployment.patient(Cinnabar.builder(uri))
                            .allowEviction(true)
                            .connect()) {
                for (Consumer<Cinnabar> recipe : recipes) {
                    assertThatThrownBy(() -> recipe.accept(strict))
                            .hasMessageContaining("maxmemory-policy allkeys-lru");
                    recipe.accept(daring);
                }
                assertEachGives(1, writes(daring, "n", "r"));
            }
        }
    }

    @OnDeployments({Deployment.EMBEDDED_SENTINEL, Deployment.SENTINEL})
    void readsThatTolerateLagGoToAReplica(Deployment deployment) {
        try (Cinnabar cinnabar =
                        deployment.builder(prefix).readFromReplicas(true).connect();
                Cinnabar writer = deployment.builder(prefix).connect();
                RespClient replica = new RespClient(deployment.replicated().replicaOf(0))) {
            assertEachGives(1, writes(writer, "n", "r"));
            deployment.replicated().replicaOf(0);
            replica.call("CONFIG", "RESETSTAT");
            eventually().untilAsserted(() -> {
                assertThat(cinnabar.leaderboard("n").top(1)).containsExactly(new Standing("n", 1, 1));
                assertThat(cinnabar.likes("n").count("n")).isEqualTo(1);
                assertThat(cinnabar.feeds("n", String.class, 10).latest("n", 0, 1))
                        .containsExactly("n");
                assertThat(replica.run("INFO commandstats"))
                        .contains("cmdstat_zrange:", "cmdstat_zcard:", "cmdstat_lrange:");
            });
        }
    }

    @Test
    void anUnreadableEntryHidesNoOther() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            cinnabar.feeds("n", Codec.string(), 5).add("ann", "{");
            cinnabar.feeds("n", Integer.class, 5).add("ann", 1);
            assertThat(cinnabar.feeds("n", Integer.class, 5).latest("ann", 0, 5))
                    .containsExactly(1);
            cinnabar.sessions("n", Codec.string()).login("ann", "{");
            cinnabar.sessions("n", Integer.class).login("ann", 1);
            assertThat(cinnabar.sessions("n", Integer.class).list("ann"))
                    .extracting(session -> session.data())
                    .containsExactly(1);
            assertThat(cinnabar.internal()
                            .metrics()
                            .counter("entries.unreadable", "kind", "session")
                            .sum())
                    .isOne();
        }
    }
}
