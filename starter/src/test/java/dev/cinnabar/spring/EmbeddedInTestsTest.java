package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.transaction.annotation.Transactional;

@SpringBootTest(properties = {"cinnabar.timeout=20s", "cinnabar.connect-timeout=20s"})
class EmbeddedInTestsTest {
    @SpringBootConfiguration
    @EnableAutoConfiguration
    @EnableCaching
    @Import(Work.class)
    static class App {}

    static class Work {
        final AtomicInteger runs = new AtomicInteger();
        final List<String> heard = new CopyOnWriteArrayList<>();

        @Cacheable("squares")
        long square(int number) {
            runs.incrementAndGet();
            return (long) number * number;
        }

        @RateLimited(limit = 2, window = "1h")
        @Idempotent(key = "#id")
        @Locked(key = "#id")
        @Transactional
        int pay(String id) {
            return runs.incrementAndGet();
        }

        @QueueListener("words")
        void hear(String word) {
            heard.add(word);
        }

        List<String> heard() {
            return heard;
        }

        int runs() {
            return runs.get();
        }
    }

    @Test
    void everyAnnotationAndSpringsOwnTemplateUseTheEmbeddedServer(
            @Autowired Work work,
            @Autowired Cinnabar cinnabar,
            @Autowired CinnabarServer server,
            @Autowired StringRedisTemplate template) {
        assertThat(List.of(work.square(3), work.square(3))).containsOnly(9L);
        assertThat(work.runs()).isOne();
        assertThat(List.of(work.pay("a"), work.pay("a"))).containsOnly(2);
        assertThatThrownBy(() -> work.pay("b")).isInstanceOf(RateLimitExceededException.class);
        cinnabar.queue("words", String.class).send("tea");
        await().atMost(Duration.ofMinutes(1)).until(() -> work.heard().contains("tea"));
        template.opsForValue().set("greeting", "hello");
        try (RespClient client = new RespClient(server.port())) {
            assertThat(client.call("GET", "greeting").text()).isEqualTo("hello");
            assertThat(client.call("KEYS", "cinnabar:cache:*squares*:e:3").items())
                    .hasSize(1);
        }
    }
}
