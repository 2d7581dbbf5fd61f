package dev.cinnabar.toolkit.internal;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static dev.cinnabar.toolkit.internal.CallsTest.ADD;
import static dev.cinnabar.toolkit.internal.CallsTest.ECHO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnClusters;
import dev.cinnabar.toolkit.OnReplicatedDeployments;
import dev.cinnabar.toolkit.internal.connection.PrimaryChange;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class FailoverTest {
    private static String term(Redis redis, Key key) {
        return redis.eval(ECHO, key, Redis.PRIMARY_TERM).get(0).get(0).asString();
    }

    /** Checks that writes, the term, the notice and a subscription all follow the primary. */
    private static void assertFollows(Cinnabar cinnabar, Consumer<Key> failover) {
        Redis redis = cinnabar.internal();
        Key key = redis.keys("test").key("a");
        List<PrimaryChange> changes = new CopyOnWriteArrayList<>();
        AtomicInteger heard = new AtomicInteger();
        assertThat(redis.subscribe(key, message -> heard.incrementAndGet()).awaitLive(Deployment.PATIENCE))
                .isTrue();
        redis.onPrimaryChange(changes::add);
        String before = term(redis, key);
        redis.eval(ADD, key, 1);
        AtomicBoolean running = new AtomicBoolean(true);
        var writer = CompletableFuture.runAsync(
                () -> {
                    while (running.get()) {
                        eventually()
                                .until(() ->
                                        redis.eval(ADD, key.child("busy"), 1).asBoolean());
                        LockSupport.parkNanos(2_000_000);
                    }
                },
                redis.workers());
        failover.accept(key);
        running.set(false);
        writer.join();
        eventually()
                .until(() ->
                        redis.eval(ADD, key, 0).isInteger() && !term(redis, key).equals(before));
        eventually().until(() -> changes.stream().anyMatch(change -> change.affects(key)));
        eventually().until(() -> redis.call("PUBLISH", key, "x").asLong() == 1 && heard.get() > 0);
    }

    @OnReplicatedDeployments
    void followsAFailover(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            assertFollows(cinnabar, key -> deployment.replicated().failover(key.slot()));
        }
    }

    @Test
    void aRestartIsAChangeOfPrimary() {
        try (ServerProcess server = ServerProcess.any();
                Cinnabar cinnabar = Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()))
                        .connect()) {
            assertFollows(cinnabar, key -> server.restart());
        }
    }

    @Test
    void reconnectsWhenTheNameHasMovedToAnotherServer() {
        try (ServerProcess old = ServerProcess.any();
                ServerProcess next = ServerProcess.any();
                FaultProxy proxy = new FaultProxy();
                RespClient admin = old.connect();
                Cinnabar cinnabar = Deployment.through(proxy, "redis://127.0.0.1:" + old.port())
                        .connect()) {
            assertFollows(cinnabar, key -> {
                proxy.detour(old.port(), next.port());
                admin.call("REPLICAOF", "127.0.0.1", next.port());
            });
        }
    }

    @OnClusters
    void followsASlotThroughItsMigration(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            Key key = redis.keys("test").key("a");
            List<PrimaryChange> changes = new CopyOnWriteArrayList<>();
            redis.onPrimaryChange(changes::add);
            redis.eval(ADD, key, 1);
            Runnable finish = deployment.sharded().beginMigration(key.slot());
            CompletableFuture<Reply> straddling;
            try {
                assertThat(redis.eval(ADD, key, 1).asLong()).isEqualTo(2);
                straddling = redis.evalAsync(ADD, List.of(key.child("new"), key), 1);
            } finally {
                finish.run();
            }
            assertThat(Redis.await(straddling).asLong()).isEqualTo(3);
            assertThat(redis.eval(ADD, key, 1).asLong()).isEqualTo(4);
            eventually().until(() -> changes.stream().anyMatch(change -> change.affects(key)));
        }
    }

    @OnReplicatedDeployments
    void lagTolerantReadsGoToReplicas(Deployment deployment) {
        Key key = Key.raw(Deployment.newPrefix());
        int replica = deployment.replicated().replicaOf(key.slot());
        try (Cinnabar cinnabar = deployment.builder("").readFromReplicas(true).connect();
                RespClient admin = new RespClient(replica)) {
            Redis redis = cinnabar.internal();
            redis.call("SET", key, "abc");
            admin.call("CONFIG", "RESETSTAT");
            eventually()
                    .until(() -> redis.lagTolerant().call("STRLEN", key).asLong() == 3
                            && admin.run("INFO commandstats").matches("(?s).*cmdstat_strlen:calls=[1-9].*"));
            admin.call("CLIENT", "KILL", "TYPE", "normal");
            assertThat(redis.lagTolerant().call("STRLEN", key).asLong()).isEqualTo(3);
        }
    }
}
