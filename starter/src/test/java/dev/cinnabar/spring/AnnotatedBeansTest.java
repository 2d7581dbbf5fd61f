package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.lock.Locks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.web.context.WebServerGracefulShutdownLifecycle;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.core.Ordered;

/** What annotated methods are named, which are refused, and how listeners start and stop. */
class AnnotatedBeansTest {
    private static final BlockingQueue<String> HEARD = new LinkedBlockingQueue<>();
    private static CinnabarServer server;
    private static ConfigurableApplicationContext app;

    static class Overloads {
        @RateLimited(limit = 1, window = "1h")
        public void limited(long id) {}

        @RateLimited(limit = 1, window = "1h")
        public void limited(String name) {}

        @Idempotent(key = "#id")
        public String once(long id) {
            return "by number";
        }

        @Idempotent(key = "#id")
        public String once(String id) {
            return "by text";
        }
    }

    interface Notifier {
        @RateLimited(limit = 1, window = "1h")
        default void send() {}
    }

    static class Mail implements Notifier {}

    static class Sms implements Notifier {}

    interface Wallets {
        @Locked(key = "#walletId")
        boolean move(String walletId, String other, BooleanSupplier work);
    }

    static class SwappedWallets implements Wallets {
        @Override
        public boolean move(String id, String walletId, BooleanSupplier work) {
            return work.getAsBoolean();
        }
    }

    static class EarlyListener {
        @QueueListener("early")
        public void hear(String word) {
            HEARD.add(word);
        }
    }

    static class Configurer implements CachingConfigurer {
        Configurer(EarlyListener unused) {}
    }

    @Lazy
    static class LazyListener {
        @QueueListener("lazy")
        public void hear(String word) {
            HEARD.add(word);
        }
    }

    static class Export {
        @RateLimited(name = "api", limit = 2, window = "1h")
        public void export() {}
    }

    @Lazy
    static class Ping {
        @RateLimited(name = "api", limit = 100, window = "50ms")
        public void ping() {}
    }

    static class TwoBuckets {
        @RateLimited(name = "api", limit = 2, kind = RateLimited.Kind.TOKEN_BUCKET)
        public void small() {}

        @RateLimited(name = "api", limit = 100, kind = RateLimited.Kind.TOKEN_BUCKET)
        public void large() {}
    }

    static class EarliestProcessor implements BeanPostProcessor, Ordered {
        EarliestProcessor(Export unused) {}

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }
    }

    @Scope("prototype")
    static class Prototype {
        @QueueListener("never")
        public void hear(String word) {}
    }

    static class Slow {
        static final CountDownLatch BEGUN = new CountDownLatch(2);
        static final CountDownLatch INTERRUPTED = new CountDownLatch(2);

        @QueueListener("slow")
        public void hear(String word) throws InterruptedException {
            BEGUN.countDown();
            try {
                new CountDownLatch(1).await();
            } finally {
                INTERRUPTED.countDown();
            }
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        app = Apps.start(
                server.port(),
                List.of(
                        Overloads.class,
                        Mail.class,
                        Sms.class,
                        SwappedWallets.class,
                        EarlyListener.class,
                        Configurer.class,
                        LazyListener.class));
    }

    @AfterAll
    static void stop() {
        app.close();
        server.close();
    }

    @Test
    void overloadsAndImplementationsHaveStateOfTheirOwn() {
        Overloads overloads = app.getBean(Overloads.class);
        List<Runnable> calls = List.of(
                () -> overloads.limited(1),
                () -> overloads.limited("one"),
                app.getBean(Mail.class)::send,
                app.getBean(Sms.class)::send);
        calls.forEach(Runnable::run);
        calls.forEach(call -> assertThatThrownBy(call::run).isInstanceOf(RateLimitExceededException.class));
        assertThat(List.of(overloads.once(1), overloads.once("1"))).containsExactly("by number", "by text");
    }

    @Test
    void anOverloadFindsWhatTheReleasedVersionStoredUnderTheSharedName() {
        try (RespClient admin = new RespClient(server.port())) {
            String key = "cinnabar:idempotent:{" + Overloads.class.getName() + ".once|2}";
            admin.call("HSET", key, "state", "value", "owner", "a.1", "fingerprint", "", "result", "\"released\"");
        }
        assertThat(app.getBean(Overloads.class).once(2)).isEqualTo("released");
    }

    @Test
    void aKeyUsesTheParameterNamesThatItWasWrittenBeside() {
        Locks locks = app.getBean(Locks.class);
        assertThat(app.getBean(Wallets.class)
                        .move(
                                "mine",
                                "theirs",
                                () -> locks.lock("mine").currentHold().isPresent()))
                .isTrue();
    }

    @Test
    void earlyAndLazyListenersStartAndStartAgain() {
        app.stop();
        app.start();
        for (String queue : List.of("early", "lazy")) {
            app.getBean(Cinnabar.class).queue(queue, String.class).send(queue);
            await().atMost(PATIENCE).until(() -> HEARD.contains(queue));
        }
    }

    @Test
    void aListenerStartsWhenAllBeansAreLazy() {
        try (var lazy = Apps.start(
                server.port(),
                List.of(EarlyListener.class),
                "spring.main.lazy-initialization=true",
                "cinnabar.key-prefix=lazy:")) {
            lazy.getBean(Cinnabar.class).queue("early", String.class).send("all lazy");
            await().atMost(PATIENCE).until(() -> HEARD.contains("all lazy"));
        }
    }

    @Test
    void oneNameWithTwoWindowsIsTwoLimits() {
        try (var both = Apps.start(server.port(), List.of(Export.class, Ping.class))) {
            Export exports = both.getBean(Export.class);
            for (int round = 0; round < 2; round++) {
                both.getBean(Ping.class).ping();
                exports.export();
            }
            assertThatThrownBy(exports::export).isInstanceOf(RateLimitExceededException.class);
        }
    }

    static Stream<Arguments> refused() {
        return Stream.of(
                Arguments.of(List.of(TwoBuckets.class), "the bucket 'api' has a limit of"),
                Arguments.of(List.of(Export.class, EarliestProcessor.class), "too early to get a proxy"),
                Arguments.of(List.of(Prototype.class), "its bean is not a singleton"));
    }

    @ParameterizedTest
    @MethodSource("refused")
    void whatCannotWorkFailsTheStart(List<Class<?>> beans, String message) {
        assertThatThrownBy(() -> Apps.start(server.port(), beans).close()).hasStackTraceContaining(message);
    }

    @Test
    void listenersAndOtherWorkersKeepToSpringsTimeOutBesideTheWebServer() {
        var closing =
                Apps.start(server.port(), List.of(Slow.class), "spring.lifecycle.timeout-per-shutdown-phase=50ms");
        Cinnabar cinnabar = closing.getBean(Cinnabar.class);
        cinnabar.queue("by hand", String.class)
                .worker()
                .shutdownGrace(Duration.ofDays(1))
                .start(message -> new Slow().hear(message.value()));
        cinnabar.queue("by hand", String.class).send("job");
        cinnabar.queue("slow", String.class).send("job");
        await().atMost(PATIENCE).until(() -> Slow.BEGUN.getCount() == 0);
        assertThat(closing.getBean("cinnabarListeners", SmartLifecycle.class).getPhase())
                .isEqualTo(WebServerGracefulShutdownLifecycle.SMART_LIFECYCLE_PHASE);

        Apps.elsewhere(() -> {
            closing.close();
            return true;
        });
        await().atMost(PATIENCE).until(() -> Slow.INTERRUPTED.getCount() == 0);
    }
}
