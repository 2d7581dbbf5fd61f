package dev.cinnabar.toolkit.topic;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

class TopicTest {
    record Price(String item, long cents) {}

    @OnEveryDeployment
    void listenersThatBlockOrThrowAndUnreadableValuesHarmNobody(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Topic<Price> topic = cinnabar.topic("pri{c}es", Price.class);
            List<Price> heard = new CopyOnWriteArrayList<>();
            topic.subscribe(price -> cinnabar.counters("sum").add(price.item(), price.cents()));
            Topic.Subscriber throwing = topic.subscribe(price -> {
                heard.add(price);
                throw new IllegalStateException("expected");
            });
            topic.publish(new Price("tea", 1));
            cinnabar.topic("pri{c}es", Codec.string()).publish("not JSON");
            topic.publish(new Price("tea", 2));
            eventually().until(() -> heard.size() == 2);
            throwing.close();
            topic.publish(new Price("tea", 4));
            eventually().until(() -> cinnabar.counters("sum").get("tea") == 7);
            assertThat(heard).containsExactly(new Price("tea", 1), new Price("tea", 2));
        }
    }

    @OnEveryDeployment
    void aSubscriberIsToldOfAGapAndCarriesOn(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar =
                        deployment.builder(Deployment.newPrefix(), proxy).connect()) {
            Topic<String> topic = cinnabar.topic("news", String.class);
            List<String> heard = new CopyOnWriteArrayList<>();
            topic.subscribe(heard::add, () -> heard.add("gap"));
            proxy.cut(Traffic.ALL);
            eventually().until(() -> heard.contains("gap"));
            Deployment.awaitUp(cinnabar);
            topic.publish("after");
            eventually().until(() -> heard.equals(List.of("gap", "after")));
        }
    }

    @Test
    void aSlowListenerLosesTheNewerValuesAndIsTold() {
        // With its usual limit, the server would cut off a subscriber that reads slower than this publishes.
        try (CinnabarServer server = CinnabarServer.builder()
                        .option("client-output-buffer-limit", "pubsub 0 0 0")
                        .start();
                Cinnabar cinnabar =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            Topic<byte[]> topic = cinnabar.topic("news", Codec.bytes());
            CompletableFuture<Boolean> release = new CompletableFuture<>();
            AtomicInteger heard = new AtomicInteger();
            AtomicBoolean told = new AtomicBoolean();
            topic.subscribe(value -> heard.addAndGet(release.join() ? 1 : 0), () -> told.set(true));
            LongAdder dropped = cinnabar.internal().metrics().counter("messages.dropped");
            int total = 300; // 75 MB
            for (int sent = 0; sent < total; sent++) {
                topic.publish(new byte[1 << 18]);
            }
            eventually().until(() -> dropped.sum() > 0);
            release.complete(true);
            eventually().until(() -> told.get() && heard.get() + dropped.sum() == total);
            assertThat(heard).hasPositiveValue();
        }
    }
}
