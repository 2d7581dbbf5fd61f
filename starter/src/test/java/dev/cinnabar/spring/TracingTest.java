package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.Message;
import dev.cinnabar.toolkit.queue.MessageQueue;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.tracing.BraveAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.tracing.MicrometerTracingAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** With Spring Boot's own observations, and Brave as the tracer. */
class TracingTest {
    @ImportAutoConfiguration({
        MetricsAutoConfiguration.class,
        CompositeMeterRegistryAutoConfiguration.class,
        SimpleMetricsExportAutoConfiguration.class,
        ObservationAutoConfiguration.class
    })
    static class Observed {}

    @ImportAutoConfiguration({BraveAutoConfiguration.class, MicrometerTracingAutoConfiguration.class})
    static class Traced {}

    static class Mail {
        final BlockingQueue<String> traces = new LinkedBlockingQueue<>();
        private final Tracer tracer;

        Mail(Tracer tracer) {
            this.tracer = tracer;
        }

        @QueueListener(value = "mail", backoff = "1ms")
        void receive(Message<String> message) {
            if (message.value().equals("fails once") && message.attempt() == 1) {
                throw new IllegalStateException("as planned");
            }
            traces.add(tracer.currentSpan().context().traceId());
        }
    }

    @Test
    void aTraceContinuesIntoTheListenerAndChangesNoMessage() throws Exception {
        try (var app = Apps.start(
                        0,
                        List.of(Observed.class, Traced.class, Mail.class),
                        "cinnabar.embedded.enabled=true",
                        "logging.level.dev.cinnabar=error");
                Cinnabar plain = Cinnabar.builder(
                                app.getBean(CinnabarServer.class).uri())
                        .timeout(Apps.PATIENCE)
                        .connect()) {
            ObservationRegistry observations = app.getBean(ObservationRegistry.class);
            BlockingQueue<String> heard = app.getBean(Mail.class).traces;
            StringRedisTemplate redis = app.getBean(StringRedisTemplate.class);
            Cinnabar cinnabar = app.getBean(Cinnabar.class);
            for (Consumer<MessageQueue<String>> send : List.<Consumer<MessageQueue<String>>>of(
                    queue -> queue.send("hello"),
                    queue -> queue.send("fails once"),
                    queue -> queue.sendAll(List.of("hello")),
                    queue -> queue.send("id", "hello", Duration.ofMillis(5)))) {
                String trace = Observation.createNotStarted("request", observations)
                        .observe(() -> {
                            send.accept(cinnabar.queue("mail", String.class));
                            return app.getBean(Tracer.class)
                                    .currentSpan()
                                    .context()
                                    .traceId();
                        });
                assertThat(heard.poll(60, SECONDS)).isEqualTo(trace);
            }
            await().atMost(Apps.PATIENCE).until(() -> redis.keys("*:trace:*").isEmpty());
            assertThat(app.getBean(MeterRegistry.class)
                            .get("cinnabar.queue.send")
                            .tag("messaging.destination.name", "mail")
                            .timer()
                            .count())
                    .isEqualTo(4);

            plain.queue("mail", String.class).send("untraced");
            assertThat(heard.poll(60, SECONDS)).isNotBlank();

            // The entry is what version 0.1 writes and reads.
            String id = cinnabar.queue("unread", String.class).send("hello");
            assertThat(redis.opsForList().range("cinnabar:queue:{unread}:ready", 0, -1))
                    .containsExactly("=" + id + " \"hello\"");
            assertThat(id).doesNotContain(" ");
            assertThat(redis.getExpire("cinnabar:queue:{unread}:trace:" + id)).isBetween(3000L, 3600L);
        }
    }

    @Test
    void aTraceContinuesThroughTheOutbox() throws Exception {
        try (var app = Apps.start(
                0,
                List.of(Apps.WithDatabase.class, Observed.class, Traced.class, Mail.class),
                "cinnabar.embedded.enabled=true",
                "cinnabar.outbox.enabled=true")) {
            MessageQueue<String> queue = app.getBean(Cinnabar.class).queue("mail", String.class);
            String trace = Observation.createNotStarted("request", app.getBean(ObservationRegistry.class))
                    .observe(() -> {
                        app.getBean(TransactionTemplate.class).executeWithoutResult(status -> queue.send("hello"));
                        return app.getBean(Tracer.class).currentSpan().context().traceId();
                    });
            assertThat(app.getBean(Mail.class).traces.poll(60, SECONDS)).isEqualTo(trace);
        }
    }

    @Test
    void withoutATracerNothingMoreIsStoredOrRead() throws Exception {
        try (var app = Apps.start(0, List.of(Observed.class), "cinnabar.embedded.enabled=true")) {
            MessageQueue<String> queue = app.getBean(Cinnabar.class).queue("mail", String.class);
            BlockingQueue<String> heard = new LinkedBlockingQueue<>();
            queue.send("hello");
            try (var worker = queue.consume(message -> heard.add(message.value()))) {
                assertThat(heard.poll(60, SECONDS)).isEqualTo("hello");
            }
            assertThat(app.getBean(MeterRegistry.class)
                            .get("cinnabar.queue.process")
                            .timer()
                            .count())
                    .isEqualTo(1);
            try (var connection = app.getBean(StringRedisTemplate.class)
                    .getRequiredConnectionFactory()
                    .getConnection()) {
                assertThat(connection.serverCommands().info("commandstats"))
                        .containsKey("cmdstat_rpush")
                        .doesNotContainKeys("cmdstat_set", "cmdstat_get", "cmdstat_unlink");
            }
        }
    }
}
