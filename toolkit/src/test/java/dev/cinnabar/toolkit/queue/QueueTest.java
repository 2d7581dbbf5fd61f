package dev.cinnabar.toolkit.queue;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OnReplicatedDeployments;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class QueueTest {
    private static final Duration BRIEF = Duration.ofMillis(20);
    private static final MessageQueue.Size EMPTY = new MessageQueue.Size(0, 0, 0, 0);

    private final String prefix = Deployment.newPrefix();
    private final List<Message<String>> seen = new CopyOnWriteArrayList<>();
    private final CountDownLatch release = new CountDownLatch(1);

    @AutoClose
    private final FaultProxy proxy = new FaultProxy();

    private static MessageQueue<String> jobs(Cinnabar cinnabar) {
        return cinnabar.queue("jobs", String.class);
    }

    private static void awaitEmpty(MessageQueue<?> queue) {
        eventually().until(queue::size, EMPTY::equals);
    }

    private void blockUntilReleased(Message<String> message) throws InterruptedException {
        seen.add(message);
        release.await();
    }

    @OnEveryDeployment
    void deliversInOrderAndLeavesNothingBehind(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            List<String> values =
                    IntStream.range(0, 2500).mapToObj(n -> "m" + n).toList();
            List<String> ids = new ArrayList<>(List.of(jobs(cinnabar).send(values.get(0))));
            ids.addAll(jobs(cinnabar).sendAll(values.subList(1, 2500)));
            jobs(cinnabar).consume(seen::add);
            awaitEmpty(jobs(cinnabar));
            assertThat(seen.stream().map(Message::value).toList()).isEqualTo(values);
            assertThat(seen.stream().map(Message::id).toList()).isEqualTo(ids);
            assertThat(deployment.topology().keys(prefix + "*")).isEmpty();
        }
    }

    @OnEveryDeployment
    void overlappingSendsAreEachDeliveredOnceAndKeepTheirThreadsOrder(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            jobs(cinnabar).consume(seen::add);
            List<List<Message<String>>> sent = Crowd.run(
                    16,
                    thread -> IntStream.range(0, 50)
                            .mapToObj(n -> thread + "-" + n + (n % 25 == 0 ? "x".repeat(20_000) : ""))
                            .map(value -> new Message<>(jobs(cinnabar).send(value), value, 1))
                            .toList());
            awaitEmpty(jobs(cinnabar));
            assertThat(seen).hasSize(16 * 50);
            sent.forEach(ofThread -> assertThat(seen).containsSubsequence(ofThread));
        }
    }

    @OnEveryDeployment
    void aMessageWithAGeneratedIdIsKnownAndCancelledAnywhereInABacklog(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            MessageQueue<String> queue = jobs(cinnabar);
            List<String> ids = new ArrayList<>(queue.sendAll(Collections.nCopies(700, "a b")));
            queue.send("own id", "c");
            for (int index : new int[] {699, 440, 9, 0}) {
                String id = ids.remove(index);
                assertThat(queue.send(id, "twin")).isFalse();
                assertThat(cinnabar.queue("other", String.class).send(id, "forwarded"))
                        .isTrue();
                assertThat(List.of(queue.cancel(id), queue.cancel(id))).containsExactly(true, false);
            }
            ids.addAll(List.of("own id", queue.send("d")));
            queue.consume(seen::add);
            awaitEmpty(queue);
            assertThat(seen).extracting(Message::id).isEqualTo(ids);
            assertThat(seen).extracting(Message::value).endsWith("a b", "c", "d");
        }
    }

    @OnEveryDeployment
    void aSendToAnEmptyQueueIsAnnouncedAlsoAfterABacklog(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            QueueKeys keys = QueueKeys.of(redis, "jobs");
            List<String> heard = new CopyOnWriteArrayList<>();
            redis.subscribe(keys.channel(), notice -> heard.add(notice.length == 0 ? "end" : "notice"))
                    .awaitLive(Deployment.PATIENCE);
            for (int round = 0; round < 3; round++) {
                IntStream.range(0, 10).forEach(n -> jobs(cinnabar).send("m"));
                redis.call("PUBLISH", keys.channel(), "");
                eventually().until(() -> heard.contains("end"));
                assertThat(heard)
                        .containsExactly("notice", "notice", "end"); // The second send expected an empty queue too.
                heard.clear();
                redis.call("DEL", keys.ready());
            }
        }
    }

    @OnEveryDeployment
    void aSendWhoseReplyWasLostCanBeRepeatedEvenAfterDelivery(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix, proxy).connect()) {
            MessageQueue<String> queue = jobs(cinnabar);
            assertThat(queue.send("an id\nwith spaces é", "first")).isTrue();
            proxy.cutAfterRequest("lost-reply");
            assertThatThrownBy(() -> queue.send("lost-reply", "second")).isInstanceOf(OutcomeUnknownException.class);
            assertThat(queue.send("lost-reply", "second")).isFalse();
            queue.consume(seen::add);
            awaitEmpty(queue);
            assertThat(queue.send("lost-reply", "second")).isFalse();
            assertThat(seen)
                    .containsExactly(
                            new Message<>("an id\nwith spaces é", "first", 1),
                            new Message<>("lost-reply", "second", 1));

            MessageQueue<String> forgetful = queue.deduplicatingFor(BRIEF);
            assertThat(forgetful.send("again", "x")).isTrue();
            eventually().until(() -> forgetful.send("again", "x"));
        }
    }

    @OnEveryDeployment
    void delayedMessagesOutliveTheirProducerAndNeverComeEarly(Deployment deployment) {
        Instant due = Instant.now().plusMillis(300);
        try (Cinnabar producer = deployment.builder(prefix).connect()) {
            MessageQueue<String> queue = jobs(producer);
            queue.send("at", "at", due);
            queue.send("after", "after", Duration.ofMillis(300));
            queue.send("later", "later", Duration.ofHours(1));
            queue.send("now", "now");
            assertThat(List.of(queue.cancel("later"), queue.cancel("now"), queue.cancel("now")))
                    .containsExactly(true, true, false);
            assertThat(queue.send("now", "rescheduled", Duration.ofHours(1))).isTrue();
        }
        try (Cinnabar consumer = deployment.builder(prefix).connect()) {
            jobs(consumer).consume(message -> seen.add(Instant.now().isBefore(due) ? null : message));
            eventually().until(jobs(consumer)::size, new MessageQueue.Size(0, 1, 0, 0)::equals);
            assertThat(seen).extracting(Message::value).containsExactlyInAnyOrder("at", "after");
        }
    }

    @OnEveryDeployment
    void failuresBackOffThenDieAndCanBeReplayed(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            MessageQueue<String> queue = jobs(cinnabar);
            List<Long> times = new CopyOnWriteArrayList<>();
            queue.send("a", "bad");
            Worker failing = queue.worker()
                    .maxAttempts(3)
                    .backoff(BRIEF, Duration.ofSeconds(1))
                    .start(message -> {
                        times.add(System.currentTimeMillis());
                        throw new LinkageError("no good");
                    });
            eventually().until(() -> queue.size().dead() == 1);
            failing.close();
            assertThat(times).hasSize(3);
            assertThat(times.get(2) - times.get(1)).isGreaterThanOrEqualTo(2 * BRIEF.toMillis());
            DeadLetter letter = queue.deadLetters(0, 10).get(0);
            assertThat(letter.attempts()).isEqualTo(3);
            assertThat(letter.reason()).contains("no good");
            assertThat(queue.replayAll()).isEqualTo(1);
            assertThat(queue.replay("a")).isFalse();
            queue.consume(seen::add);
            awaitEmpty(queue);
            assertThat(seen).containsExactly(new Message<>("a", "bad", 1));
        }
    }

    @OnEveryDeployment
    void anUndecodableMessageIsBuriedWithItsBytes(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            byte[] corrupt = {'{', 0, -1};
            jobs(cinnabar).send("one");
            String id = cinnabar.queue("jobs", Codec.bytes()).send(corrupt);
            jobs(cinnabar).send("two");
            jobs(cinnabar).worker().startBatches(10, seen::addAll);
            eventually().until(jobs(cinnabar)::size, new MessageQueue.Size(0, 0, 0, 1)::equals);
            assertThat(seen).extracting(Message::value).containsExactly("one", "two");
            assertThat(jobs(cinnabar).deadLetters(0, 10).get(0).payload()).isEqualTo(corrupt);
            assertThat(jobs(cinnabar).discard(id)).isTrue();
            assertThat(jobs(cinnabar).size()).isEqualTo(EMPTY);
        }
    }

    @OnEveryDeployment
    void aBadMessageDoesNotTakeItsBatchWithIt(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            List<Integer> sizes = new CopyOnWriteArrayList<>();
            jobs(cinnabar).sendAll(List.of("a", "bad", "b"));
            jobs(cinnabar).worker().maxAttempts(2).backoff(BRIEF, BRIEF).startBatches(3, batch -> {
                sizes.add(batch.size());
                assertThat(batch).noneMatch(message -> message.value().equals("bad"));
            });
            eventually().until(jobs(cinnabar)::size, new MessageQueue.Size(0, 0, 0, 1)::equals);
            assertThat(sizes).containsExactly(3, 1, 1, 1);
        }
    }

    @OnEveryDeployment
    void aCutOffWorkersMessageMovesOnAndItsLateAcknowledgementDoesNothing(Deployment deployment) {
        try (Cinnabar first = deployment.builder(prefix, proxy).connect();
                Cinnabar second = deployment.builder(prefix).connect()) {
            jobs(first).send("a", "x");
            Worker cutOff = jobs(first)
                    .worker()
                    .visibilityTimeout(Duration.ofMillis(300))
                    .start(this::blockUntilReleased);
            eventually().until(() -> seen.size() == 1);
            proxy.refuse();
            Semaphore finish = new Semaphore(0);
            jobs(second).consume(message -> {
                seen.add(message);
                finish.acquire();
            });
            eventually().until(() -> seen.size() == 2);
            proxy.restore();
            Deployment.awaitUp(first);
            release.countDown();
            cutOff.close();
            MessageQueue.Size afterLateAck = jobs(second).size();
            finish.release();
            assertThat(afterLateAck.held()).isEqualTo(1);
            assertThat(seen).extracting(Message::attempt).containsExactly(1, 2);
            awaitEmpty(jobs(second));
        }
    }

    @Test
    void aLivingWorkerKeepsItsMessagePastTheTimeout() {
        Duration visibility = Duration.ofMillis(300);
        ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
        try (CinnabarServer server = CinnabarServer.builder().clock(clock).start();
                Cinnabar cinnabar =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            Redis redis = cinnabar.internal();
            Key held = QueueKeys.of(redis, "jobs").messages().child("held");
            jobs(cinnabar).send("a", "x");
            jobs(cinnabar).worker().concurrency(2).visibilityTimeout(visibility).start(this::blockUntilReleased);
            eventually().until(() -> seen.size() == 1);
            boolean cancelled = jobs(cinnabar).cancel("a");
            for (int half = 0; half < 6; half++) {
                clock.advance(visibility.dividedBy(2));
                long extended = clock.millis() + visibility.toMillis();
                eventually()
                        .until(() ->
                                redis.call("ZCOUNT", held, extended, "+inf").asLong() == 1);
            }
            jobs(cinnabar).send("b", "x"); // The call that takes it would take an abandoned message first.
            eventually().until(() -> seen.size() == 2);
            release.countDown();
            awaitEmpty(jobs(cinnabar));
            assertThat(seen).extracting(Message::id).containsExactly("a", "b");
            assertThat(cancelled).isFalse();
        }
    }

    @Test
    void messagesTakenAheadAreNotStuckBehindASlowOne() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            jobs(cinnabar)
                    .sendAll(IntStream.range(0, 2000)
                            .mapToObj(n -> n == 1900 ? "slow" : "quick")
                            .toList());
            jobs(cinnabar).consume(message -> {
                if (message.value().equals("slow")) {
                    release.await();
                }
            });
            eventually().until(jobs(cinnabar)::size, new MessageQueue.Size(99, 0, 1, 0)::equals);
            jobs(cinnabar).consume(seen::add);
            eventually().until(() -> seen.size() == 99);
            release.countDown();
            assertThat(seen).allMatch(message -> message.attempt() == 1);
        }
    }

    @OnEveryDeployment
    void closingFinishesRunningWorkAndTakesNoMore(Deployment deployment) {
        try (Cinnabar observer = deployment.builder(prefix).connect()) {
            jobs(observer).sendAll(List.of("running", "waiting"));
            try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
                AtomicReference<Worker> self = new AtomicReference<>();
                self.set(jobs(cinnabar).consume(message -> {
                    blockUntilReleased(message);
                    self.get().close();
                    seen.add(message);
                    Thread.sleep(50);
                }));
                release.countDown();
                eventually().until(() -> seen.size() == 2);
            }
            assertThat(jobs(observer).size()).isEqualTo(new MessageQueue.Size(1, 0, 0, 0));
        }
    }

    @Test
    void aHandlerThatOutlastsTheGraceIsInterruptedAndCountsAsAnAttempt() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            jobs(cinnabar).send("x");
            Worker stuck = jobs(cinnabar)
                    .worker()
                    .visibilityTimeout(Duration.ofMillis(200))
                    .shutdownGrace(BRIEF)
                    .start(message -> {
                        try {
                            blockUntilReleased(message);
                        } finally {
                            release.countDown();
                        }
                    });
            eventually().until(() -> seen.size() == 1);
            stuck.close();
            eventually().until(() -> release.getCount() == 0);
            jobs(cinnabar).worker().maxAttempts(1).start(seen::add);
            eventually().until(() -> jobs(cinnabar).size().dead() == 1);
            assertThat(jobs(cinnabar).deadLetters(0, 1).get(0).reason()).contains("visibility");
        }
    }

    @Test
    void aWorkerSurvivesARestartAndDrainsAFullServer() {
        try (ServerProcess server = ServerProcess.any();
                Cinnabar cinnabar = Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()))
                        .connect()) {
            jobs(cinnabar).send("a", "x", Duration.ofMillis(200));
            try (RespClient admin = server.connect()) {
                admin.call("SAVE");
            }
            server.kill();
            Worker worker = jobs(cinnabar).worker().backoff(BRIEF, BRIEF).start(message -> {
                seen.add(message);
                assertThat(message.attempt()).isGreaterThan(1);
            });
            server.restart();
            awaitEmpty(jobs(cinnabar));
            worker.close();
            assertThat(seen).extracting(Message::attempt).containsExactly(1, 2);

            jobs(cinnabar).send("stored");
            try (RespClient admin = server.connect()) {
                admin.call("CONFIG", "SET", "maxmemory", "1");
            }
            assertThatThrownBy(() -> jobs(cinnabar).send("b", "refused")).hasMessageContaining("OOM");
            jobs(cinnabar).consume(seen::add);
            awaitEmpty(jobs(cinnabar));
        }
    }

    @OnReplicatedDeployments
    void delayedMessagesArriveAfterAFailover(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            int slot = cinnabar.internal().keys("queue").key("jobs").slot();
            deployment.replicated().replicaOf(slot);
            Instant due = Instant.now().plusSeconds(1);
            Set<Boolean> early = ConcurrentHashMap.newKeySet();
            jobs(cinnabar).send("a", "x", due);
            jobs(cinnabar)
                    .worker()
                    .visibilityTimeout(Duration.ofSeconds(2))
                    .start(message -> early.add(Instant.now().isBefore(due)));
            deployment.replicated().failover(slot);
            awaitEmpty(jobs(cinnabar));
            assertThat(early).containsExactly(false);
        }
    }
}
