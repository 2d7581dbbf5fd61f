package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Polling;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.ShardedTopology;
import dev.cinnabar.toolkit.board.Leaderboard;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.sale.Reservation;
import dev.cinnabar.toolkit.sale.ReserveResult;
import dev.cinnabar.toolkit.session.Sessions;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What hosted services do to a client: deny commands, hide shards, take backups and fail over. */
class HostedServiceTest {
    private static CinnabarBuilder at(ServerProcess server) {
        return Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()));
    }

    private static void awaitHealth(Cinnabar cinnabar, Health.Status status, String problem) {
        eventually().untilAsserted(() -> {
            Health health = cinnabar.health();
            assertThat(health.status()).isEqualTo(status);
            assertThat(health.problems().toString()).contains(problem);
        });
    }

    private static Cache<Integer, String> remoteCache(Cinnabar cinnabar) {
        return cinnabar.<Integer, String>cache("c", String.class)
                .localMaximumSize(0)
                .build();
    }

    private static byte[] term(Cinnabar cinnabar) {
        return cinnabar.internal().callInTerm("GET", Key.raw("a")).term();
    }

    @Test
    void healthIsUpOnlyWhileCallsCanSucceed() {
        try (ServerProcess server = ServerProcess.any();
                RespClient admin = server.connect()) {
            admin.run("ACL SETUSER default -time");
            try (Cinnabar cinnabar = at(server).connect()) {
                assertThat(cinnabar.health().status()).isEqualTo(Health.Status.DOWN);
                assertThat(cinnabar.health().problems().toString()).contains("'time'");
                admin.run("ACL SETUSER default +time");
                Deployment.awaitUp(cinnabar);

                admin.run("CONFIG SET maxmemory 1");
                awaitHealth(cinnabar, Health.Status.DEGRADED, "OOM");
                admin.run("CONFIG SET maxmemory 0 min-replicas-to-write 1");
                awaitHealth(cinnabar, Health.Status.DEGRADED, "NOREPLICAS");
                admin.run("CONFIG SET min-replicas-to-write 0");
                Deployment.awaitUp(cinnabar);

                admin.run("ACL SETUSER default -zadd");
                eventually().untilAsserted(() -> {
                    assertThatThrownBy(() -> cinnabar.likes("n").like("tea", "ann"))
                            .isInstanceOf(ServerErrorException.class);
                    assertThat(cinnabar.health().problems().toString()).contains("like.lua is refused");
                });
                Deployment.awaitUp(cinnabar);
                admin.run("ACL SETUSER default -subscribe");

                cinnabar.internal().subscribe(Key.raw("news"), message -> {});
                awaitHealth(cinnabar, Health.Status.DEGRADED, "SUBSCRIBE is refused");
                assertThat(admin.run("DBSIZE")).isEqualTo(":0");
            }
            admin.run("ACL SETUSER default -@scripting");
            assertThatThrownBy(at(server).startWhileDown(true)::connect).hasMessageContaining("refuses scripts");
        }
    }

    @OnClusters
    void aClusterThatHidesItsLayoutFailsTheStart(Deployment deployment) {
        ShardedTopology cluster = deployment.sharded();
        cluster.onEveryPrimary("ACL", "SETUSER", "blind", "on", ">secret", "~*", "&*", "+@all", "-cluster");
        try {
            CinnabarBuilder builder = Deployment.patient(Cinnabar.builder(
                    "redis://blind:secret@127.0.0.1:" + cluster.primaryPorts().get(0)));
            assertThatThrownBy(builder.startWhileDown(true)::connect).hasMessageContaining("+cluster|slots");
        } finally {
            cluster.onEveryPrimary("ACL", "DELUSER", "blind");
        }
    }

    /** One node that has every slot and hides it behaves as a sharding proxy does. */
    @Test
    void oneAddressMayStandForSeveralShards() {
        try (ServerProcess server = ServerProcess.valkey(
                        "--cluster-enabled",
                        "yes",
                        "--cluster-port",
                        "" + ServerProcess.freePort(),
                        "--maxmemory-policy",
                        "volatile-lru");
                RespClient admin = server.connect()) {
            admin.run("CLUSTER ADDSLOTSRANGE 0 16383");
            eventually().until(() -> admin.run("CLUSTER INFO").contains("cluster_state:ok"));
            admin.run("ACL SETUSER app on >secret ~* &* +@all -cluster");
            try (Cinnabar cinnabar = at(server).user("app", "secret").connect();
                    Cinnabar aware = at(server).connect()) {
                assertThat(cinnabar.follows("n").follow("ann", "bob")).isTrue();
                assertThat(cinnabar.follows("n").followers("bob", 0, 5)).containsExactly("ann");
                cinnabar.tags("n").add("tea", "green", "hot");
                assertThat(cinnabar.tags("n").itemsWithAll("green", "hot")).containsExactly("tea");
                assertThat(cinnabar.locks().lock("a").tryAcquire()).isPresent();
                Cache<Integer, String> cache = remoteCache(cinnabar);
                List<Integer> keys = IntStream.range(0, 50).boxed().toList();
                keys.forEach(key -> cache.get(key, String::valueOf));
                assertThat(cache.getAll(keys, missing -> Map.of())).hasSize(50);

                admin.run("CLUSTER DELSLOTS 9000");
                awaitHealth(cinnabar, Health.Status.DOWN, "CLUSTERDOWN");
                awaitHealth(aware, Health.Status.DOWN, "CLUSTERDOWN");
            }
        }
    }

    @Test
    void aBackupKeepsTheTermButATurnAsAReplicaDoesNot() throws Exception {
        try (ServerProcess server = ServerProcess.any("--repl-diskless-sync-delay", "0");
                ServerProcess other = ServerProcess.any("--repl-diskless-sync-delay", "0");
                RespClient admin = server.connect();
                Cinnabar before = at(server).connect()) {
            remoteCache(before).get(1, key -> "kept");
            byte[] first = term(before);
            backUp(server, admin);
            try (Cinnabar after = at(server).connect()) {
                assertThat(term(after)).isEqualTo(first);
                assertThat(remoteCache(after).get(1, key -> "loaded")).isEqualTo("kept");
            }

            admin.run("REPLICAOF 127.0.0.1 " + other.port());
            eventually().until(() -> admin.run("INFO replication").contains("master_link_status:up"));
            admin.run("REPLICAOF NO ONE");
            try (Cinnabar after = at(server).connect()) {
                assertThat(term(after)).isNotEqualTo(first);
            }
        }
    }

    @Test
    void aBackupKeepsTheTermOfAServerThatWasOnceAReplica() throws Exception {
        try (ServerProcess server = ServerProcess.any("--repl-diskless-sync-delay", "0", "--repl-backlog-ttl", "1");
                ServerProcess other = ServerProcess.any("--repl-diskless-sync-delay", "0");
                RespClient admin = server.connect()) {
            List<byte[]> terms = new ArrayList<>(List.of(termOf(server)));
            for (int turn = 0; turn < 2; turn++) {
                admin.run("REPLICAOF 127.0.0.1 " + other.port());
                eventually().until(() -> admin.run("INFO replication").contains("master_link_status:up"));
                admin.run("REPLICAOF NO ONE");
                // The former replication id goes with the backlog.
                eventually().until(() -> admin.run("INFO replication").contains("repl_backlog_active:0"));
                terms.add(termOf(server));
            }
            assertThat(terms).map(Arrays::toString).doesNotHaveDuplicates();

            backUp(server, admin);
            assertThat(termOf(server)).isEqualTo(terms.get(2));
        }
    }

    private static byte[] termOf(ServerProcess server) {
        try (Cinnabar cinnabar = at(server).connect()) {
            return term(cinnabar);
        }
    }

    private static void backUp(ServerProcess server, RespClient admin) throws Exception {
        String replication = admin.run("INFO replication").replaceAll("(?s).*(master_replid:\\w+).*", "$1");
        if (Programs.isAvailable("valkey-cli")) {
            String cli = Programs.require("valkey-cli").toString();
            String file = server.folder().resolve("backup.rdb").toString();
            assertThat(new ProcessBuilder(cli, "-p", "" + server.port(), "--rdb", file)
                            .start()
                            .waitFor())
                    .isZero();
        } else {
            try (Socket backup = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
                backup.getOutputStream().write("REPLCONF rdb-only 1\r\nSYNC\r\n".getBytes(UTF_8));
                assertThat(backup.getInputStream().readAllBytes()).asString().containsAnyOf("REDIS", "VALKEY");
            }
        }
        assertThat(admin.run("INFO replication")).doesNotContain(replication);
    }

    @Test
    void aPolicyThatStopsARecipeInUseShowsInTheHealth() {
        try (ServerProcess server = ServerProcess.any("--maxmemory", "50mb");
                RespClient admin = server.connect();
                Cinnabar locking = at(server).connect()) {
            var unused = locking.locks();
            admin.run("CONFIG SET maxmemory-policy allkeys-lru");
            awaitHealth(locking, Health.Status.DEGRADED, "allkeys-lru");
            try (Cinnabar caching = at(server).connect()) {
                assertThat(remoteCache(caching).get(1, key -> "value")).isEqualTo("value");
                assertThat(caching.health().status()).isEqualTo(Health.Status.UP);
            }
            admin.run("CONFIG SET maxmemory-policy noeviction");
            Deployment.awaitUp(locking);
        }
    }

    /** Since Redis 7 a new user has no channels, unless it is given some. */
    @Test
    void aDeniedChannelLeavesNothingHalfDone() {
        try (ServerProcess server = ServerProcess.any();
                RespClient admin = server.connect();
                Cinnabar cinnabar = at(server).connect()) {
            admin.run("ACL SETUSER limited on >secret ~* resetchannels +@all");
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", Offer.of(1));
            assertThat(sale.reserve("tv", "ann", "1").isReserved()).isTrue();
            try (Cinnabar limited = at(server).user("limited", "secret").connect()) {
                FlashSale same = limited.flashSale("s");
                assertThatThrownBy(() -> same.offer("tv", Offer.of(9))).hasMessageContaining("channel");
                assertThatThrownBy(() -> same.cancel("1")).hasMessageContaining("channel");
                assertThatThrownBy(same::delete).hasMessageContaining("channel");
                assertThat(sale.available("tv")).isZero();
                assertThat(same.confirm("1")).isTrue();

                MessageQueue<String> queue = limited.queue("q", String.class);
                assertThat(queue.send("now", "a")).isTrue();
                assertThat(queue.send("later", "b", Duration.ofMillis(1))).isTrue();
                queue.send("c");
                Set<String> handled = ConcurrentHashMap.newKeySet();
                queue.consume(message -> handled.add(message.value()));
                eventually().until(() -> handled.size() == 3);
                awaitHealth(limited, Health.Status.DEGRADED, "channel");
            }
        }
    }

    @Test
    void withoutInfoTwoSpellingsOfAnAddressShareACache() {
        try (ServerProcess server = ServerProcess.any("--rename-command", "INFO", "");
                Cinnabar byNumber = at(server).connect();
                Cinnabar byName = Deployment.patient(Cinnabar.builder("redis://localhost:" + server.port()))
                        .connect()) {
            remoteCache(byNumber).get(1, key -> "first");
            assertThat(remoteCache(byName).get(1, key -> "second")).isEqualTo("first");
        }
    }

    @Test
    void aConfirmedReservationSurvivesAFailoverThatLosesAnUnconfirmedOne() {
        try (ServerProcess primary = ServerProcess.any("--repl-diskless-sync-delay", "0");
                FaultProxy network = new FaultProxy();
                ServerProcess replica =
                        ServerProcess.any("--replicaof", "127.0.0.1", "" + network.portFor(primary.port()));
                Cinnabar before = at(primary).connect()) {
            eventually().until(() -> Polling.call(primary.port(), "INFO").text().contains("state=online"));
            FlashSale sale = before.flashSale("s").confirmedBy(1, Deployment.PATIENCE);
            sale.offer("tv", Offer.of(2));
            assertThat(sale.reserve("tv", "ann", "1").isReserved()).isTrue();
            assertThat(sale.confirm("1")).isTrue();

            network.blackHole(FaultProxy.Traffic.ALL);
            assertThat(before.flashSale("s").reserve("tv", "bob", "2").isReserved())
                    .isTrue();
            // The repeat writes nothing, and must still not pass for confirmed.
            FlashSale impatient = sale.confirmedBy(1, Duration.ofMillis(50));
            assertThatThrownBy(() -> impatient.reserve("tv", "bob", "2")).isInstanceOf(NotConfirmedException.class);
            assertThat(impatient.reserve("tv", "eve", "3").status()).isEqualTo(ReserveResult.Status.SOLD_OUT);

            primary.kill();
            Polling.call(replica.port(), "REPLICAOF", "NO", "ONE");
            try (Cinnabar after = at(replica).connect()) {
                assertThat(after.flashSale("s").find("1").orElseThrow().state()).isEqualTo(Reservation.State.CONFIRMED);
                assertThat(after.flashSale("s").find("2")).isEmpty();
                assertThat(after.flashSale("s").available("tv")).isOne();
            }
        }
    }

    /** While a slot migrates, its old owner refuses a script's command on a key that the script has emptied. */
    @OnClusters
    void aWriteThatEmptiesItsKeyWorksWhileTheSlotMigrates(Deployment deployment) {
        ShardedTopology cluster = deployment.sharded();
        String prefix = Deployment.newPrefix();
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            Sessions<String> sessions = cinnabar.sessions("n", String.class).maxPerUser(1);
            String old = sessions.login("ann", "old");
            whileMigrating(cluster, prefix + "session*", () -> {
                String token = sessions.login("ann", "new");
                assertThat(sessions.find(old)).isEmpty();
                assertThat(sessions.logout(token)).isTrue();
            });
            Leaderboard board = cinnabar.leaderboard("n").firstComeFirst();
            board.set("ann", 1);
            whileMigrating(cluster, prefix + "board*", () -> {
                assertThat(board.increment("ann", 1)).isEqualTo(2);
                assertThat(board.remove("ann")).isTrue();
            });
            cinnabar.carts("n").add("ann", "tea", 1);
            whileMigrating(
                    cluster,
                    prefix + "cart*",
                    () -> assertThat(cinnabar.carts("n").add("ann", "tea", -1)).isZero());
        }
    }

    @OnClusters
    void aLimiterCountsOnWhileItsSlotMigrates(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            Duration day = Duration.ofDays(1);
            Map<String, RateLimiter> limiters = Map.of(
                    "fixed", cinnabar.rateLimiters().fixedWindow("n", 2, day),
                    "sliding", cinnabar.rateLimiters().slidingWindow("n", 2, day),
                    "token", cinnabar.rateLimiters().tokenBucket("n", 2, 1, day));
            limiters.forEach((kind, limiter) -> {
                assertThat(limiter.tryAcquire("ann").allowed()).isTrue();
                whileMigrating(deployment.sharded(), prefix + kind + "*", () -> {
                    assertThat(limiter.tryAcquire("ann").allowed()).isTrue();
                    assertThat(limiter.tryAcquire("ann").allowed()).isFalse();
                });
            });
        }
    }

    private static void whileMigrating(ShardedTopology cluster, String pattern, Runnable work) {
        Runnable end =
                cluster.markAsMigrating(Key.raw(cluster.keys(pattern).get(0)).slot());
        try {
            work.run();
        } finally {
            end.run();
        }
    }
}
