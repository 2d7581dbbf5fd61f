package dev.cinnabar.toolkit.job;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.job.JobRun.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class JobTest {
    private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private record Pair(ManualClock clock, Cinnabar first, Job one, Job two) {}

    private static void onManualClock(Consumer<Pair> test) {
        ManualClock clock = new ManualClock(NOON);
        try (CinnabarServer server = CinnabarServer.builder().clock(clock).start();
                Cinnabar first =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect();
                Cinnabar second =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            test.accept(
                    new Pair(clock, first, first.jobs().job("j"), second.jobs().job("j")));
        }
    }

    @OnEveryDeployment
    void eachTickRunsOnceWhateverTheClocksSay(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar ahead = deployment.builder(prefix).connect();
                Cinnabar behind = deployment.builder(prefix).connect()) {
            assertThat(ahead.jobs().job("j").lastRun()).isEmpty();
            assertThat(ahead.jobs().job("j").runForTick(NOON.plus(Duration.ofDays(365)), () -> {}))
                    .isTrue();
            List<Integer> ran = new ArrayList<>();
            for (int step = 0; step < 5; step++) {
                int late = step;
                int early = step + 2;
                ahead.jobs().job("j").runForTick(NOON.plusSeconds(early), () -> ran.add(early));
                behind.jobs().job("j").runForTick(NOON.plusSeconds(late), () -> ran.add(late));
            }
            assertThat(ran).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6);

            assertThatThrownBy(() -> ahead.jobs().job("bad").runAtRate(MINUTE, () -> Integer.parseInt("x")))
                    .isInstanceOf(NumberFormatException.class);
            eventually().until(() -> behind.jobs().lastRuns().size() == 2);
            List<JobRun> runs = behind.jobs().lastRuns();
            assertThat(runs).extracting(JobRun::outcome).containsExactly(Outcome.FAILED, Outcome.SUCCEEDED);
            assertThat(runs.get(0).failure()).contains("NumberFormatException");
            assertThat(runs.get(1).instance())
                    .startsWith(ProcessHandle.current().pid() + "@");
            assertThat(runs.get(1).ended()).isAfterOrEqualTo(runs.get(1).started());
        }
    }

    @Test
    void aFixedRateRunsOnceAPeriodForAnyPhasesAndJitter() {
        onManualClock(pair -> {
            Random random = new Random(1);
            for (int trial = 0; trial < 12; trial++) {
                pair.clock.advance(Duration.ofHours(1));
                long phase = 1000L + random.nextInt(58_000);
                List<Instant> runs = new ArrayList<>();
                Instant start = pair.clock.instant();
                for (int call = 0; call < 40; call++) {
                    long at = call / 2 * 60_000L + call % 2 * phase + random.nextInt(900);
                    pair.clock.advance(Duration.between(pair.clock.instant(), start.plusMillis(at)));
                    (call % 2 == 0 ? pair.one : pair.two).runAtRate(MINUTE, () -> runs.add(pair.clock.instant()));
                }
                assertThat(runs).hasSizeBetween(20, 21); // The later instance may take the 21st a little early.
                for (int run = 1; run < runs.size(); run++) {
                    assertThat(Duration.between(runs.get(run - 1), runs.get(run))
                                    .toSeconds())
                            .isBetween(53L, 67L);
                }
            }
        });
    }

    @Test
    void aFixedDelayCountsFromTheEndOfAnyInstancesRun() {
        onManualClock(pair -> {
            pair.one.runAfterDelay(MINUTE, () -> pair.clock.advance(Duration.ofSeconds(20)));
            pair.clock.advance(Duration.ofSeconds(50));
            assertThat(pair.two.runAfterDelay(MINUTE, () -> {})).isFalse();
            pair.clock.advance(Duration.ofSeconds(10));
            assertThat(pair.two.runAfterDelay(MINUTE, () -> {})).isTrue();
        });
    }

    @Test
    void aLongRunKeepsItsLease() {
        onManualClock(pair -> pair.one.withLease(Duration.ofMillis(100)).runForTick(NOON, () -> {
            for (int tick = 1; tick <= 3; tick++) {
                pair.clock.advance(MINUTE);
                eventually().until(() -> pair.two.lastRun().orElseThrow().outcome() == Outcome.RUNNING);
                assertThat(pair.two.runForTick(pair.clock.instant(), () -> {})).isFalse();
                assertThat(pair.two.runAtRate(MINUTE, () -> {})).isFalse();
            }
        }));
    }

    @Test
    void aDeadRunnerDoesNotBlockTheNextTick() {
        onManualClock(pair -> pair.one.runAtRate(Duration.ofSeconds(10), () -> {
            pair.first.close();
            pair.clock.advance(Duration.ofSeconds(10));
            assertThat(pair.two.lastRun().orElseThrow().outcome()).isEqualTo(Outcome.ABANDONED);
            assertThat(pair.two.runAtRate(Duration.ofSeconds(10), () -> {})).isTrue();
        }));
    }

    @Test
    void aTickWhoseReplyIsLostStillRunsOnce() {
        String prefix = Deployment.newPrefix();
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cut = Deployment.EMBEDDED.builder(prefix, proxy).connect();
                Cinnabar other = Deployment.EMBEDDED.builder(prefix).connect()) {
            cut.jobs().job("warm").runForTick(NOON, () -> {});
            proxy.cutAfterRequest("TICK");
            assertThat(cut.jobs().job("j").runForTick(NOON, () -> {})).isTrue();
            assertThat(other.jobs().job("j").runForTick(NOON, () -> {})).isFalse();
        }
    }

    @Test
    void aLeaderThatIsCutOffIsToldAndItsSuccessorHasAHigherToken() {
        String prefix = Deployment.newPrefix();
        List<String> events = new CopyOnWriteArrayList<>();
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cut = Deployment.EMBEDDED.builder(prefix, proxy).connect();
                Cinnabar other = Deployment.EMBEDDED.builder(prefix).connect()) {
            List<Long> tokens = new CopyOnWriteArrayList<>();
            Candidate first = cut.leaderElection("e")
                    .lease(Duration.ofSeconds(1))
                    .onElected(token -> {
                        tokens.add(token);
                        while (!Thread.currentThread().isInterrupted()) {
                            LockSupport.park();
                        }
                    })
                    .onRevoked(() -> events.add("first revoked"))
                    .start();
            eventually().until(() -> !tokens.isEmpty());
            Candidate second = other.leaderElection("e")
                    .onRevoked(() -> events.add("second revoked"))
                    .start();
            proxy.refuse();
            proxy.cut(FaultProxy.Traffic.ALL);
            eventually().until(second::isLeader);
            assertThat(first.isLeader()).isFalse();
            assertThat(second.fencingToken().orElseThrow()).isGreaterThan(tokens.get(0));
            eventually().until(() -> events.contains("first revoked"));

            proxy.restore();
            second.close();
            assertThat(events).contains("second revoked");
            assertThat(second.isLeader()).isFalse();
            eventually().until(first::isLeader);
        }
    }

    @Test
    void aLeaderWhoseWorkIgnoresInterruptsIsStillTold() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        AtomicBoolean working = new AtomicBoolean();
        onManualClock(pair -> {
            Candidate leader = pair.first
                    .leaderElection("e")
                    .onElected(token -> {
                        working.set(true);
                        stopped.join();
                        working.set(false);
                    })
                    .onRevoked(() -> stopped.complete(null))
                    .start();
            eventually().untilTrue(working);
            leader.close();
            assertThat(working).isFalse();
        });
    }

    @Test
    void aLeaderThatThrowsACheckedExceptionResignsAndStandsAgain() {
        List<String> events = new CopyOnWriteArrayList<>();
        onManualClock(pair -> {
            pair.first
                    .leaderElection("e")
                    .onElected(token -> {
                        events.add("elected");
                        Lazy.failed(new IOException("as from Kotlin")).await();
                    })
                    .onRevoked(() -> events.add("revoked"))
                    .start();
            eventually().until(() -> events.size() >= 3);
            assertThat(List.copyOf(events)).startsWith("elected", "revoked", "elected");
        });
    }

    @Test
    void aJobIsListedAgainAfterItsKeysAreLost() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            Redis redis = cinnabar.internal();
            Job job = cinnabar.jobs().job("report");
            for (int tick = 0; tick < 2; tick++) {
                job.runForTick(Instant.ofEpochSecond(tick), () -> {});
                eventually().until(() -> cinnabar.jobs().lastRuns().size() == 1);
                redis.call("DEL", RedisJob.names(redis), redis.keys("job").key("report"));
            }
        }
    }
}
