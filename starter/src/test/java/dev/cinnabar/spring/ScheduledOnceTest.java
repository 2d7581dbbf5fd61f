package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.job.Job;
import dev.cinnabar.toolkit.job.JobRun;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;

class ScheduledOnceTest {
    @EnableScheduling
    static class Reports {
        static final AtomicInteger TICKS = new AtomicInteger();
        static final AtomicInteger HOURLY = new AtomicInteger();

        @Bean
        static ThreadPoolTaskScheduler taskScheduler(@Value("${skew}") long millis) {
            ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
            scheduler.setClock(Clock.offset(Clock.systemUTC(), Duration.ofMillis(millis)));
            return scheduler;
        }

        @ScheduledOnce(name = "ticks", cron = "* * * * * *")
        void tick() {
            TICKS.incrementAndGet();
        }

        @ScheduledOnce(name = "hourly", fixedRate = "1h")
        void hourly() {
            HOURLY.incrementAndGet();
            throw new IllegalStateException("no paper");
        }
    }

    @Test
    void twoInstancesWithSkewedClocksShareTheTicksAndOneGoesOnAlone() {
        try (CinnabarServer server = CinnabarServer.start();
                ConfigurableApplicationContext behind =
                        Apps.start(server.port(), List.of(Reports.class), "skew=-1300")) {
            ConfigurableApplicationContext ahead = Apps.start(server.port(), List.of(Reports.class), "skew=0");
            int before = Reports.TICKS.get();
            await().atMost(Apps.PATIENCE).until(() -> Reports.TICKS.get() >= before + 2);
            ahead.close();
            int atClose = Reports.TICKS.get();
            await().atMost(Apps.PATIENCE).until(() -> Reports.TICKS.get() > atClose);
            behind.getBean(ThreadPoolTaskScheduler.class).stop();

            List<String> ticks = List.copyOf(
                    behind.getBean(StringRedisTemplate.class).opsForZSet().range("cinnabar:job:{ticks}:ticks", 0, -1));
            assertThat(ticks).allMatch(tick -> tick.endsWith("000")).hasSizeGreaterThanOrEqualTo(Reports.TICKS.get());
            assertThat(Reports.HOURLY).hasValue(1);
            JobRun hourly = behind.getBean(Cinnabar.class).jobs().lastRuns().get(0);
            assertThat(hourly.failure()).contains("no paper");
        }
    }

    @EnableScheduling
    static class Reactive {
        final CompletableFuture<String> gate = new CompletableFuture<>();
        final List<String> deliveries = new CopyOnWriteArrayList<>();

        @ScheduledOnce(name = "#{'re' + 'active'}", fixedRate = "#{60 * 60 * 1000}")
        Mono<String> job() {
            return Mono.fromFuture(gate);
        }

        @QueueListener(value = "texts", backoff = "1ms")
        Mono<Void> receive(String text) {
            return Mono.delay(Duration.ofMillis(1))
                    .doOnNext(tick -> deliveries.add(text))
                    .then(Mono.defer(() -> deliveries.size() == 1 ? Mono.error(new IOException()) : Mono.empty()));
        }
    }

    @Test
    void aJobOrAListenerEndsWithItsPublisher() {
        try (var app = Apps.start(0, List.of(Reactive.class), "cinnabar.embedded.enabled=true")) {
            Reactive bean = app.getBean(Reactive.class);
            Job job = app.getBean(Cinnabar.class).jobs().job("reactive");
            await().atMost(Apps.PATIENCE).until(() -> bean.gate.getNumberOfDependents() > 0);
            assertThat(job.lastRun().orElseThrow().outcome()).isEqualTo(JobRun.Outcome.RUNNING);
            bean.gate.completeExceptionally(new IllegalStateException("no paper"));
            await().atMost(Apps.PATIENCE)
                    .until(() -> job.lastRun().orElseThrow().outcome() == JobRun.Outcome.FAILED);

            app.getBean(Cinnabar.class).queue("texts", String.class).send("again");
            await().atMost(Apps.PATIENCE).until(() -> bean.deliveries.equals(List.of("again", "again")));
        }
    }

    static class Configured {
        @ScheduledOnce(cron = "${cron:}", zone = "${zone:}", fixedRate = "${rate:}", lease = "${lease:}")
        void run() {}
    }

    @ParameterizedTest
    @CsvSource({
        "cron=,rate=,give one of cron",
        "cron=* * *,rate=,cron: ",
        "cron=@daily,zone=Mars,zone: ",
        "rate=5 min,zone=,fixedRate must be a duration such as",
        "cron=#{nobody.cron},zone=,nobody",
        "rate=1s,lease=1ms,lease must"
    })
    void aWrongAttributeFailsTheStartAndIsNamed(String one, String two, String message) {
        assertThatThrownBy(() -> Apps.start(0, List.of(Configured.class), "cinnabar.embedded.enabled=true", one, two))
                .hasMessageContaining("Configured.run")
                .hasMessageContaining(message);
    }
}
