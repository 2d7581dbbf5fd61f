package dev.cinnabar.toolkit.internal;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SubscriptionTest {
    private static final class Recorder implements Subscription.Listener {
        final List<String> events = new CopyOnWriteArrayList<>();

        @Override
        public void onMessage(byte[] message) {
            events.add(new String(message, UTF_8));
        }

        @Override
        public void onLive() {
            events.add("live");
        }

        @Override
        public void onGap() {
            events.add("gap");
        }
    }

    private static Subscription live(Subscription subscription) {
        assertThat(subscription.awaitLive(Deployment.PATIENCE)).isTrue();
        return subscription;
    }

    @OnEveryDeployment
    void aCutIsReportedAndHealed(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar =
                        deployment.builder(Deployment.newPrefix(), proxy).connect()) {
            Redis redis = cinnabar.internal();
            Key channel = redis.keys("test").key("a");
            Recorder recorder = new Recorder();
            Subscription subscription = live(redis.subscribe(channel, recorder));
            proxy.cut(Traffic.SUBSCRIPTIONS);
            eventually().until(() -> subscription.epoch() == 1 && subscription.isLive());
            redis.call("PUBLISH", channel, "after");
            eventually()
                    .untilAsserted(() -> assertThat(recorder.events).containsExactly("live", "gap", "live", "after"));
            subscription.close();
            eventually().until(() -> redis.call("PUBLISH", channel, "unheard").asLong() == 0);
        }
    }

    @OnEveryDeployment
    void silenceIsAGap(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar = Deployment.connectImpatient(
                        deployment.builder(Deployment.newPrefix(), proxy), Duration.ofMillis(300))) {
            Redis redis = cinnabar.internal();
            Subscription subscription =
                    live(redis.subscribeOnEveryShard(redis.keys("test").key("a"), message -> {}));
            proxy.blackHole(Traffic.SUBSCRIPTIONS);
            eventually().until(() -> !subscription.isLive());
            proxy.restore();
            eventually().until(subscription::isLive);
            assertThat(subscription.epoch()).isPositive();
        }
    }

    @OnEveryDeployment
    void listenersMayCallRedisOrThrow(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            Key key = redis.keys("test").key("a");
            AtomicInteger thrown = new AtomicInteger();
            live(redis.subscribe(key, message -> redis.call("RPUSH", key, message)));
            live(redis.subscribe(key, message -> {
                throw new IllegalStateException("listener " + thrown.incrementAndGet());
            }));
            List.of("1", "2", "3").forEach(message -> redis.call("PUBLISH", key, message));
            eventually()
                    .until(() -> thrown.get() == 3
                            && redis.call("LRANGE", key, 0, -1).asStrings().equals(List.of("1", "2", "3")));
        }
    }

    @Test
    void aSlowListenerLosesMessagesAndIsTold() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            Redis redis = cinnabar.internal();
            Key channel = redis.keys("test").key("a");
            CompletableFuture<Void> unblock = new CompletableFuture<>();
            Subscription subscription = live(redis.subscribe(channel, message -> unblock.join()));
            byte[] megabyte = new byte[1 << 20];
            try {
                eventually()
                        .pollInterval(Duration.ofMillis(1))
                        .until(() -> redis.call("PUBLISH", channel, megabyte).isInteger()
                                && redis.metrics().counter("messages.dropped").sum() > 0);
                eventually().until(() -> !subscription.isLive());
            } finally {
                unblock.complete(null);
            }
            eventually().until(subscription::isLive);
        }
    }
}
