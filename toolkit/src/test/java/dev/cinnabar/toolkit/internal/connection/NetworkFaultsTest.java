package dev.cinnabar.toolkit.internal.connection;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static dev.cinnabar.toolkit.internal.CallsTest.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class NetworkFaultsTest {
    private static final Duration SHORT = Duration.ofMillis(300);

    @AutoClose
    private final FaultProxy proxy = new FaultProxy();

    private final String prefix = Deployment.newPrefix();
    private final Key key = Key.raw(prefix + "counter");

    @OnEveryDeployment
    void aWriteWhoseReplyIsLostIsNotSentAgain(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix, proxy).connect()) {
            Redis redis = cinnabar.internal();
            proxy.cutAfterRequest(key.toString());
            assertThatThrownBy(() -> redis.eval(ADD, key, 1)).isInstanceOf(OutcomeUnknownException.class);
            assertThat(redis.eval(ADD, key, 10).asLong()).isEqualTo(11);
        }
    }

    @OnEveryDeployment
    void aRefusedWriteIsNeverApplied(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix, proxy).connect()) {
            Redis redis = cinnabar.internal();
            proxy.refuse();
            eventually().until(() -> cinnabar.health().status() == Health.Status.DOWN);
            for (int round = 0; round < 2000; round++) {
                assertThatThrownBy(() -> redis.call("INCR", key)).isInstanceOf(NotSentException.class);
            }
            proxy.restore();
            eventually()
                    .untilAsserted(
                            () -> assertThat(redis.call("GET", key).isNil()).isTrue());
        }
    }

    @Test
    void aWriteThatTimedOutBehindAHandshakeIsNeverApplied() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.builder(prefix, proxy).connect()) {
            Redis redis = cinnabar.internal();
            proxy.holdReplies(Traffic.ALL);
            proxy.cut(Traffic.ALL);
            eventually().until(() -> cinnabar.health().status() == Health.Status.DOWN);
            assertThatThrownBy(() -> redis.withTimeout(Duration.ofMillis(50)).call("INCR", key))
                    .isInstanceOf(NotSentException.class);
            var patient = redis.callAsync("INCRBY", key, 10);
            proxy.restore();
            assertThat(Redis.await(patient).asLong()).isEqualTo(10);
        }
    }

    @Test
    void aLateReplyGoesToNobodyElseAndTheQueueIsBounded() {
        try (Cinnabar cinnabar =
                Deployment.EMBEDDED.builder(prefix, proxy).maxPendingCalls(20).connect()) {
            Redis redis = cinnabar.internal();
            proxy.holdReplies(Traffic.ALL);
            assertThatThrownBy(() -> Redis.await(redis.withTimeout(SHORT).callAsync("SET", key, 0)))
                    .isInstanceOf(UnavailableException.class);
            var calls = IntStream.range(0, 50)
                    .mapToObj(unused -> redis.callAsync("INCR", key))
                    .toList();
            assertThatThrownBy(() -> Redis.await(calls.get(49)))
                    .isInstanceOf(NotSentException.class)
                    .hasMessageContaining("maxPendingCalls");
            proxy.restore();
            assertThat(Redis.await(calls.get(0)).asLong()).isEqualTo(1);
        }
    }

    @OnEveryDeployment
    void aSilentConnectionIsReplaced(Deployment deployment) {
        try (Cinnabar cinnabar = Deployment.connectImpatient(deployment.builder(prefix, proxy), SHORT)) {
            Redis redis = cinnabar.internal();
            proxy.blackHole(Traffic.ALL);
            var pending = redis.callAsync("INCR", key);
            assertThatThrownBy(() -> redis.call("INCR", key)).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> Redis.await(pending)).isInstanceOf(UnavailableException.class);
            proxy.restore();
            eventually()
                    .untilAsserted(
                            () -> assertThat(redis.call("GET", key).isNil()).isTrue());
        }
    }

    /** Every call has a key of its own, so the server shows exactly how often each ran. */
    @OnEveryDeployment
    void everyOutcomeIsTrueWhileConnectionsAreCutAndDeadlinesRace(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix, proxy).connect()) {
            Redis redis = cinnabar.internal();
            Map<Key, Set<Long>> allowed = new ConcurrentHashMap<>();
            AtomicBoolean running = new AtomicBoolean(true);
            var writers = IntStream.range(0, 6)
                    .mapToObj(writer -> CompletableFuture.runAsync(
                            () -> {
                                Random random = new Random(writer);
                                for (int count = 0; running.get(); count++) {
                                    Key own = redis.keys("test").key("" + writer, "" + count);
                                    Duration deadline = random.nextBoolean()
                                            ? Deployment.PATIENCE
                                            : Duration.ofNanos(random.nextInt(200_000));
                                    try {
                                        redis.withTimeout(deadline).eval(ADD, own, 1);
                                        allowed.put(own, Set.of(1L));
                                    } catch (UnavailableException e) {
                                        assertThat(e)
                                                .as("a patient call is never left to its deadline")
                                                .hasMessageNotContaining("within " + Deployment.PATIENCE.toMillis());
                                        allowed.put(own, e instanceof NotSentException ? Set.of(0L) : Set.of(0L, 1L));
                                        LockSupport.parkNanos(200_000);
                                    }
                                }
                            },
                            redis.workers()))
                    .toList();
            for (int cut = 0; cut < 8; cut++) {
                int before = allowed.size();
                eventually().until(() -> allowed.size() > before + 150);
                proxy.cut(Traffic.ALL);
            }
            running.set(false);
            writers.forEach(CompletableFuture::join);
            assertThat(allowed.values()).contains(Set.of(1L), Set.of(0L), Set.of(0L, 1L));
            try (Cinnabar direct = deployment.connect()) {
                Map<Key, CompletableFuture<Reply>> counts = new HashMap<>();
                allowed.keySet()
                        .forEach(own -> counts.put(own, direct.internal().callAsync("INCRBY", own, 0)));
                counts.forEach(
                        (own, count) -> assertThat(Redis.await(count).asLong()).isIn(allowed.get(own)));
            }
        }
    }

    @Test
    void flappingLeavesNoConnectionsOrThreadsBehind() {
        Deployment.EMBEDDED.topology();
        Set<Thread> ofOtherTests = Thread.getAllStackTraces().keySet();
        try (Cinnabar cinnabar = Deployment.EMBEDDED.builder(prefix, proxy).connect()) {
            Redis redis = cinnabar.internal();
            for (int round = 0; round < 10; round++) {
                proxy.refuse();
                IntStream.range(0, 100)
                        .forEach(id -> redis.subscribe(key.child("c", "" + id), message -> {})
                                .close());
                proxy.restore();
                eventually().until(() -> redis.call("GET", key).isNil());
            }
            eventually().until(() -> proxy.openConnections() <= 2);
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread ->
                            !ofOtherTests.contains(thread) && thread.getName().startsWith("cinnabar-"))
                    .hasSizeLessThan(30);
        }
    }
}
