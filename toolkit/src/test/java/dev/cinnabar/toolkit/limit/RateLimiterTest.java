package dev.cinnabar.toolkit.limit;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimiterTest {
    private static final Duration DAY = Duration.ofDays(1);

    private static List<RateLimiter> everyKind(RateLimiters limiters, String name, long limit, Duration window) {
        return List.of(
                limiters.fixedWindow(name, limit, window),
                limiters.slidingWindow(name, limit, window),
                limiters.tokenBucket(name, limit, 1, window));
    }

    private static long admitted(RateLimiter limiter, int requests) {
        return IntStream.range(0, requests)
                .parallel()
                .filter(request -> limiter.tryAcquire("s").allowed())
                .count();
    }

    @OnEveryDeployment
    void decisionsTellWhatIsLeftAndWhenToRetry(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), "api", 5, DAY)) {
                assertThat(limiter.remaining("s")).isEqualTo(5);
                assertThat(limiter.tryAcquire("s")).isEqualTo(new Decision(true, 4, Duration.ZERO, false));
                assertThat(limiter.tryAcquire("s", 2).remaining()).isEqualTo(2);
                Decision refused = limiter.tryAcquire("s", 3);
                assertThat(refused.allowed()).isFalse();
                assertThat(refused.remaining()).isEqualTo(2);
                assertThat(refused.retryAfter()).isBetween(DAY.minusMinutes(5), DAY);
                deployment.topology().onEveryPrimary("SCRIPT", "FLUSH");
                assertThat(limiter.tryAcquire("s", 2)).isEqualTo(new Decision(true, 0, Duration.ZERO, false));
                limiter.reset("s");
                assertThat(limiter.remaining("s")).isEqualTo(5);
                assertThatThrownBy(() -> limiter.tryAcquire("s", 6)).hasMessageContaining("limit of 5");
                assertThatThrownBy(() -> limiter.tryAcquire("s", 0)).isInstanceOf(IllegalArgumentException.class);
            }
            for (RateLimiter limiter : List.of(
                    cinnabar.rateLimiters().fixedWindow("bytes", 1_000_000_000_000L, DAY),
                    cinnabar.rateLimiters().slidingWindow("bytes", 1_000_000_000_000L, DAY))) {
                assertThat(limiter.tryAcquire("s", 999_999_999_999L).remaining())
                        .isOne();
                assertThat(limiter.tryAcquire("s", 2).allowed()).isFalse();
            }
        }
    }

    @OnEveryDeployment
    void overlappingRequestsEachGetTheirOwnDecision(Deployment deployment) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(16);
        try (Cinnabar cinnabar = deployment.connect()) {
            for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), "api", 1000, DAY)) {
                List<Long> leftAfterGrants = new ArrayList<>();
                Callable<Decision> request = () -> limiter.tryAcquire("s", 3);
                for (Future<Decision> answer : threads.invokeAll(Collections.nCopies(500, request))) {
                    Decision decision = answer.get();
                    if (decision.allowed()) {
                        leftAfterGrants.add(decision.remaining());
                    } else {
                        assertThat(decision.remaining()).isOne();
                        assertThat(decision.retryAfter()).isGreaterThan(DAY.minusMinutes(5));
                    }
                }
                assertThat(leftAfterGrants)
                        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 333)
                                .map(n -> 1 + 3 * n)
                                .boxed()
                                .toList());
            }
        } finally {
            threads.shutdownNow();
        }
    }

    @OnEveryDeployment
    void aChangedLimitAppliesAtOnce(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            for (int kind = 0; kind < 3; kind++) {
                assertThat(admitted(
                                everyKind(cinnabar.rateLimiters(), "api", 100, DAY)
                                        .get(kind),
                                120))
                        .isEqualTo(100);
                assertThat(admitted(
                                everyKind(cinnabar.rateLimiters(), "api", 200, DAY)
                                        .get(kind),
                                120))
                        .isEqualTo(100);
                RateLimiter lowered =
                        everyKind(cinnabar.rateLimiters(), "api", 50, DAY).get(kind);
                assertThat(lowered.tryAcquire("s"))
                        .matches(decision -> !decision.allowed() && decision.remaining() == 0);
                assertThat(lowered.remaining("s")).isZero();
            }
        }
    }

    @OnEveryDeployment
    void aShortWindowLeavesALongOneOfTheSameNameAlone(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar one = deployment.builder(prefix).connect();
                Cinnabar other = deployment.builder(prefix).connect()) {
            for (int kind = 0; kind < 3; kind++) {
                RateLimiter exports =
                        everyKind(one.rateLimiters(), "api", 2, DAY).get(kind);
                RateLimiter pings = everyKind(other.rateLimiters(), "api", 1, Duration.ofMillis(5))
                        .get(kind);
                int exported = 0;
                for (int round = 0; round < 4; round++) {
                    eventually().until(() -> pings.tryAcquire("s").allowed());
                    exported += exports.tryAcquire("s").allowed() ? 1 : 0;
                }
                assertThat(exported).isEqualTo(2);
                pings.reset("s");
                assertThat(exports.remaining("s")).isZero();
            }
        }
    }

    @OnEveryDeployment
    void aRetryAfterTheStatedTimeSucceeds(Deployment deployment) throws Exception {
        try (Cinnabar cinnabar = deployment.connect()) {
            for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), "api", 3, Duration.ofMillis(60))) {
                Decision decision = limiter.tryAcquire("s", 2);
                while (decision.allowed()) {
                    decision = limiter.tryAcquire("s", 2);
                }
                Thread.sleep(decision.retryAfter().toMillis());
                assertThat(limiter.tryAcquire("s", 2).allowed()).isTrue();
            }
        }
    }

    /** The log is written here, minutes apart, so that the expected answers do not depend on the machine's speed. */
    @OnEveryDeployment
    void theSlidingWindowAgreesWithASumOverItsLog(Deployment deployment) {
        Random random = new Random(6);
        long minute = 60_000;
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            for (int round = 0; round < 60; round++) {
                Key key = redis.keys("sliding-window").key("api", "s" + round);
                long now = System.currentTimeMillis() / 1000 * 1000;
                int windowMinutes = 1 + random.nextInt(120);
                List<byte[]> log = new ArrayList<>();
                List<long[]> inWindow = new ArrayList<>();
                long total = (1L << 40) - random.nextInt(300);
                for (int age = 1 + random.nextInt(200); age > 0; age -= 1 + random.nextInt(3)) {
                    long permits = 1L + random.nextInt(5);
                    log.add(ByteBuffer.allocate(24)
                            .putDouble((double) (now - age * minute))
                            .putDouble((double) (total % (1L << 40)))
                            .putDouble((double) ((total + permits) % (1L << 40)))
                            .array());
                    total += permits;
                    if (age < windowMinutes) {
                        inWindow.add(new long[] {windowMinutes * minute - age * minute, permits});
                    }
                }
                redis.call("RPUSH", key, log);
                redis.call("PEXPIRE", key, minute);
                long used = inWindow.stream().mapToLong(entry -> entry[1]).sum();
                int limit = 1 + random.nextInt(200);
                int asked = 1 + random.nextInt(limit);

                Decision decision = cinnabar.rateLimiters()
                        .slidingWindow("api", limit, Duration.ofMinutes(windowMinutes))
                        .tryAcquire("s" + round, asked);
                assertThat(decision.allowed()).isEqualTo(used + asked <= limit);
                assertThat(decision.remaining())
                        .isEqualTo(Math.max(0, limit - used - (decision.allowed() ? asked : 0)));
                long wait = 0;
                for (int oldest = 0; used + asked > limit; oldest++) {
                    wait = inWindow.get(oldest)[0];
                    used -= inWindow.get(oldest)[1];
                }
                assertThat(decision.retryAfter().toMillis()).isCloseTo(wait, within(minute / 2));
            }
        }
    }

    @OnEveryDeployment
    void anyNameHasItsOwnCountAndIdleSubjectsVanish(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), "idle", 1, Duration.ofMillis(100))) {
                IntStream.range(0, 1200).parallel().forEach(request -> limiter.tryAcquire("s" + request * 5 / 6));
            }
            eventually().until(() -> deployment.keys(prefix).isEmpty());

            List<String> texts = List.of("a{b}", "{}x", "}{", "{{a}}", "a|b", "a", "b|a", "");
            for (String name : texts) {
                for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), name, 1, DAY)) {
                    assertThat(texts)
                            .allMatch(subject -> limiter.tryAcquire(subject).allowed());
                    assertThat(limiter.tryAcquire("a").allowed()).isFalse();
                }
            }
            assertThat(deployment.topology().onEveryPrimary("KEYS", prefix + "*"))
                    .noneMatch(keys -> keys.items().isEmpty());
            assertThat(deployment.millisLeftOfEach(cinnabar, prefix))
                    .isNotEmpty()
                    .allMatch(left -> left > 0);
        }
    }

    /** The server's clock stands still, so each instance asks at the same moment with another time on its own clock. */
    @ParameterizedTest
    @ValueSource(ints = {-60, 60})
    void instancesWhoseClocksDifferAdmitExactlyTheLimit(int serverAheadSeconds) throws InterruptedException {
        Duration window = Duration.ofMillis(20);
        ManualClock serverClock = new ManualClock(Instant.now().plusSeconds(serverAheadSeconds));
        try (CinnabarServer server = CinnabarServer.builder().clock(serverClock).start();
                Cinnabar early =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect();
                Cinnabar late =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            for (int kind = 0; kind < 3; kind++) {
                RateLimiter first =
                        everyKind(early.rateLimiters(), "api", 10, window).get(kind);
                RateLimiter second =
                        everyKind(late.rateLimiters(), "api", 10, window).get(kind);
                assertThat(admitted(first, 6)).isEqualTo(6);
                Thread.sleep(2 * window.toMillis());
                assertThat(admitted(second, 20) + admitted(first, 20)).isEqualTo(4);

                serverClock.advance(window.multipliedBy(11));
                assertThat(admitted(second, 6) + admitted(first, 20)).isEqualTo(10);
            }
        }
    }

    @OnEveryDeployment
    void aLostReplySpendsItsPermitOnce(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar =
                        deployment.builder(Deployment.newPrefix(), proxy).connect()) {
            for (RateLimiter limiter : everyKind(cinnabar.rateLimiters(), "api", 5, DAY)) {
                eventually().until(() -> limiter.remaining("s") == 5);
                proxy.cutAfterRequest("{api|s}");
                assertThatThrownBy(() -> limiter.tryAcquire("s")).isInstanceOf(OutcomeUnknownException.class);
                eventually().until(() -> limiter.remaining("s") == 4);
            }
        }
    }

    @OnEveryDeployment
    void followsItsPolicyWhileRedisIsSilent(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar = Deployment.connectImpatient(
                        deployment.builder(Deployment.newPrefix(), proxy), Duration.ofMillis(200))) {
            Function<WhenDown, Decision> ask = policy -> cinnabar.rateLimiters()
                    .whenDown(policy)
                    .fixedWindow("api", 100, DAY)
                    .tryAcquire("s");
            proxy.blackHole(Traffic.ALL);
            RateLimiter lenient =
                    cinnabar.rateLimiters().whenDown(WhenDown.ALLOW).tokenBucket("api", 1, 1, DAY);
            List<CompletableFuture<Decision>> overlapping = IntStream.range(0, 8)
                    .mapToObj(request -> CompletableFuture.supplyAsync(
                            () -> lenient.tryAcquire("s"), task -> new Thread(task).start()))
                    .toList();
            assertThat(overlapping)
                    .map(CompletableFuture::join)
                    .allMatch(decision -> decision.allowed() && decision.degraded());
            assertThat(ask.apply(WhenDown.REFUSE)).matches(decision -> !decision.allowed() && decision.degraded());
            assertThatThrownBy(() -> ask.apply(WhenDown.THROW)).isInstanceOf(UnavailableException.class);
            proxy.restore();
            eventually().until(() -> ask.apply(WhenDown.REFUSE).allowed());
        }
    }

    @Test
    void followsItsPolicyWhenRedisIsFullAndRefusesBadSettings() {
        try (Topology server = StandaloneTopology.any("--maxmemory", "1");
                Cinnabar cinnabar =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            RateLimiters limiters = cinnabar.rateLimiters().whenDown(WhenDown.ALLOW);
            assertThat(everyKind(limiters, "api", 1, DAY))
                    .allMatch(limiter -> limiter.tryAcquire("s").degraded());
            assertThatThrownBy(() -> limiters.fixedWindow("api", 0, DAY)).hasMessageContaining("limit must be");
            assertThatThrownBy(() -> limiters.slidingWindow("api", 1, Duration.ZERO))
                    .hasMessageContaining("window must be");
            assertThatThrownBy(() -> limiters.tokenBucket("api", 1_000_000, 1, DAY))
                    .hasMessageContaining("10 years");
        }
    }
}
