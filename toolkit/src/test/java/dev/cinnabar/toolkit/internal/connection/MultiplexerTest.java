package dev.cinnabar.toolkit.internal.connection;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static dev.cinnabar.toolkit.internal.CallsTest.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OnDeployments;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.RelayedChannel;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Pipeline;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Who writes and reads a shared connection, and that its callers cannot harm each other. */
class MultiplexerTest {
    private static final Duration NO_HEARTBEAT = Duration.ofHours(1);

    private final Key key = Key.raw(Deployment.newPrefix() + "counter");
    private final List<Thread> writes = new CopyOnWriteArrayList<>();
    private volatile boolean full;
    private volatile boolean broken;
    private volatile Runnable onReady;

    /** A client whose writes are recorded, are refused while {@code full} is set, and fail while {@code broken} is. */
    private Cinnabar observed() {
        int port = Deployment.EMBEDDED.topology().primaryPorts().get(0);
        Cinnabar cinnabar = Deployment.EMBEDDED
                .builder(Deployment.newPrefix())
                .heartbeat(NO_HEARTBEAT)
                .inProcess(ready -> new RelayedChannel(port, ready) {
                    @Override
                    public int write(ByteBuffer from) throws IOException {
                        onReady = ready;
                        if (broken) {
                            throw new IOException("Broken pipe");
                        }
                        if (full) {
                            return 0;
                        }
                        writes.add(Thread.currentThread());
                        return super.write(from);
                    }
                })
                .connect();
        cinnabar.internal().call("GET", key);
        return cinnabar;
    }

    /** Runs the steps while the client's I/O thread is held up. */
    private void withoutIoThread(Deployment deployment, Redis redis, Runnable steps) {
        CompletableFuture<Void> release = new CompletableFuture<>();
        CompletableFuture<Void> stalled = new CompletableFuture<>();
        Key channel = key.child("stall");
        Subscription stalling = redis.subscribe(channel, new Subscription.Listener() {
            @Override
            public boolean handleAtOnce(byte[] message) {
                stalled.complete(null);
                release.join();
                return true;
            }

            @Override
            public void onMessage(byte[] message) {}
        });
        assertThat(stalling.awaitLive(Deployment.PATIENCE)).isTrue();
        deployment.topology().onEveryPrimary("PUBLISH", channel.toString(), "now");
        stalled.join();
        try {
            writes.clear();
            steps.run();
        } finally {
            release.complete(null);
        }
    }

    @Test
    void aLoneCallerNeedsNoOtherThread() {
        try (Cinnabar cinnabar = Deployment.anyServer()
                .builder(Deployment.newPrefix())
                .heartbeat(NO_HEARTBEAT)
                .connect()) {
            Redis redis = cinnabar.internal();
            withoutIoThread(Deployment.anyServer(), redis, () -> {
                assertThat(redis.call("INCR", key).asLong()).isEqualTo(1);
                Reply doubled = Redis.await(() ->
                        redis.evalAsync(ADD, key, 1).thenCompose(sum -> redis.callAsync("INCRBY", key, sum.asLong())));
                assertThat(doubled.asLong()).isEqualTo(4);
            });
        }
    }

    @Test
    void theCallsOfOneOperationLeaveInOneWriteOnTheCallersThread() {
        try (Cinnabar cinnabar = observed()) {
            Redis redis = cinnabar.internal();
            List<String> ids =
                    IntStream.rangeClosed(1, 100).mapToObj(id -> "" + id).toList();
            withoutIoThread(Deployment.EMBEDDED, redis, () -> {
                var counts = Pipeline.each(ids, id -> redis.callAsync("INCR", key), Reply::asString);
                assertThat(counts.values()).containsExactlyElementsOf(ids);
                assertThat(writes).containsExactly(Thread.currentThread());
            });
        }
    }

    @Test
    void aFullSocketBlocksNobodyAndWhatStaysBehindIsNeverSent() {
        try (Cinnabar cinnabar = observed()) {
            Redis redis = cinnabar.internal();
            Redis hurried = redis.withTimeout(Duration.ofMillis(50));
            full = true;
            assertThatThrownBy(() -> hurried.call("INCRBY", key, 1)).isInstanceOf(OutcomeUnknownException.class);
            var patient = redis.callAsync("INCRBY", key, 10);
            assertThatThrownBy(() -> hurried.call("INCRBY", key, 100)).isInstanceOf(NotSentException.class);
            assertThat(patient).isNotDone();
            full = false;
            onReady.run();
            assertThat(Redis.await(patient).asLong()).isEqualTo(11);
            assertThat(redis.call("GET", key).asLong()).isEqualTo(11);
        }
    }

    @Test
    void aCallerWhoseOwnWriteFailsDoesNotWaitForItsDeadline() {
        try (Cinnabar cinnabar = observed()) {
            Redis redis = cinnabar.internal().withTimeout(Duration.ofHours(1));
            writes.clear();
            var unanswered = redis.callAsync("BLPOP", key, 0); // So the I/O thread reads, and the caller only writes.
            eventually().until(() -> !writes.isEmpty());
            broken = true;
            assertThat(CompletableFuture.runAsync(() -> redis.call("GET", key), redis.workers()))
                    .failsWithin(Deployment.PATIENCE)
                    .withThrowableThat()
                    .withCauseInstanceOf(OutcomeUnknownException.class);
            assertThatThrownBy(() -> Redis.await(unanswered)).isInstanceOf(OutcomeUnknownException.class);
        }
    }

    @Test
    void aReaderThatGivesUpLeavesTheOthersServed() {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar = Deployment.EMBEDDED
                        .builder(Deployment.newPrefix(), proxy)
                        .heartbeat(NO_HEARTBEAT)
                        .connect()) {
            Redis redis = cinnabar.internal();
            proxy.holdReplies(Traffic.ALL);
            var others = IntStream.range(0, 3)
                    .mapToObj(unused -> CompletableFuture.supplyAsync(
                            () -> redis.call("INCR", key).asLong(), redis.workers()))
                    .toList();
            assertThatThrownBy(() -> redis.withTimeout(Duration.ofMillis(100)).call("GET", key))
                    .isInstanceOf(UnavailableException.class);
            proxy.restore();
            assertThat(others).map(CompletableFuture::join).containsExactlyInAnyOrder(1L, 2L, 3L);
        }
    }

    @Test
    void theLossOfAnIdleConnectionIsNoticedBeforeTheNextCall() {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar = Deployment.EMBEDDED
                        .builder(Deployment.newPrefix(), proxy)
                        .heartbeat(NO_HEARTBEAT)
                        .connect()) {
            Redis redis = cinnabar.internal();
            redis.call("INCR", key);
            proxy.cut(Traffic.ALL);
            eventually().until(() -> redis.metrics().counter("connections.lost").sum() == 1);
            assertThat(redis.call("INCR", key).asLong()).isEqualTo(2);
        }
    }

    @Test
    void closingEndsTheCallsOfReadersAndParkedCallers() {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar direct = Deployment.EMBEDDED.connect()) {
            Cinnabar cinnabar =
                    Deployment.EMBEDDED.builder(Deployment.newPrefix(), proxy).connect();
            Redis redis = cinnabar.internal().withTimeout(Duration.ofHours(1));
            proxy.holdReplies(Traffic.ALL);
            var callers = IntStream.range(0, 3)
                    .mapToObj(unused -> CompletableFuture.runAsync(
                            () -> redis.call("INCR", key), direct.internal().workers()))
                    .toList();
            eventually().until(() -> direct.internal().call("INCRBY", key, 0).asLong() == 3);
            cinnabar.close();
            assertThat(callers)
                    .allSatisfy(caller -> assertThat(caller)
                            .failsWithin(Deployment.PATIENCE)
                            .withThrowableThat()
                            .withCauseInstanceOf(OutcomeUnknownException.class));
        }
    }

    @Test
    void whatDependsOnAFutureNeverRunsOnAStrangersThread() {
        try (Cinnabar cinnabar = Deployment.anyServer().connect()) {
            Redis redis = cinnabar.internal();
            CompletableFuture<Void> done = new CompletableFuture<>();
            var stranger = CompletableFuture.runAsync(
                    () -> {
                        while (!done.isDone()) {
                            redis.call("GET", key);
                        }
                    },
                    redis.workers());
            Set<String> threads = ConcurrentHashMap.newKeySet();
            for (int round = 0; round < 500; round++) {
                Redis.await(redis.callAsync("INCR", key)
                        .thenRun(() -> threads.add(Thread.currentThread().getName())));
            }
            done.complete(null);
            stranger.join();
            assertThat(threads)
                    .isSubsetOf("cinnabar-io-1", Thread.currentThread().getName());
        }
    }

    @OnDeployments({Deployment.VALKEY, Deployment.IN_PROCESS})
    void interruptedCallersGetTheirOwnRepliesInOrder(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            MixedCallers.run(cinnabar, Thread::new);
        }
    }

    @OnDeployments({Deployment.VALKEY, Deployment.IN_PROCESS})
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsShareAConnectionWithOthers(Deployment deployment) throws ReflectiveOperationException {
        ThreadFactory virtual = virtualThreads();
        assertThat(Threads.isVirtual(virtual.newThread(() -> {}))).isTrue();
        try (Cinnabar cinnabar = deployment.connect()) {
            MixedCallers.run(cinnabar, virtual);
        }
    }

    @Test
    void aLoneCallerGetsRepliesThatComeAfterItsPoll() throws Exception {
        callAlone(Thread::new);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aLoneVirtualThreadGetsRepliesThatComeAfterItsPoll() throws Exception {
        callAlone(virtualThreads());
    }

    /** Mixes quick replies with some that take the server far longer than a poll lasts. */
    private void callAlone(ThreadFactory threads) throws Exception {
        try (Cinnabar cinnabar = Deployment.VALKEY.connect()) {
            Redis redis = cinnabar.internal();
            Key large = key.child("large");
            redis.call("SET", large, (Object) new byte[1 << 20]);
            FutureTask<?> calls = new FutureTask<>(() -> {
                for (int count = 1; count <= 2000; count++) {
                    assertThat(redis.call("INCR", key).asInt()).isEqualTo(count);
                    if (count % 50 == 0) {
                        assertThat(redis.call("GET", large).asBytes()).hasSize(1 << 20);
                    }
                }
                return null;
            });
            threads.newThread(calls).start();
            calls.get();
        }
    }

    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                .getMethod("factory")
                .invoke(Thread.class.getMethod("ofVirtual").invoke(null));
    }
}
