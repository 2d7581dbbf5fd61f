package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** A cache hides Redis's faults from its callers, but not from the log. */
class CacheWarningsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Logger logger = (Logger) LoggerFactory.getLogger("dev.cinnabar.toolkit");
    private final Level usualLevel = logger.getLevel();
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();
    private final CinnabarServer server = CinnabarServer.start();
    private final FaultProxy proxy = new FaultProxy();
    private final String uri = "redis://127.0.0.1:" + proxy.portFor(server.port());

    @BeforeEach
    void listen() {
        log.list = new CopyOnWriteArrayList<>();
        log.start();
        logger.setLevel(Level.WARN);
        logger.addAppender(log);
    }

    @AfterEach
    void stop() {
        logger.detachAppender(log);
        logger.setLevel(usualLevel);
        proxy.close();
        server.close();
    }

    private List<String> warnings(String text) {
        return log.list.stream()
                .map(ILoggingEvent::getFormattedMessage)
                .filter(message -> message.contains(text))
                .toList();
    }

    @Test
    void readsThatTimeOutAreLoggedOnceAndSoIsTheSilentConnection() {
        var hurried = Cinnabar.builder(uri)
                .connectTimeout(PATIENCE)
                .timeout(Duration.ofMillis(300))
                .heartbeat(Duration.ofMillis(100));
        // On a busy machine, the first call to a new server can take longer than that timeout.
        try (Cinnabar cinnabar = await().atMost(PATIENCE)
                .ignoreException(NotSentException.class)
                .until(hurried::connect, Objects::nonNull)) {
            Cache<String, String> cache =
                    cinnabar.<String, String>cache("teas", String.class).build();
            proxy.blackHole(Traffic.COMMANDS);
            assertThat(cache.get("green", key -> "loaded")).isEqualTo("loaded");
            assertThat(cache.get("black", key -> "loaded")).isEqualTo("loaded");
            assertThat(warnings("The cache teas could not read from Redis")).hasSize(1);
            await().atMost(PATIENCE)
                    .until(() -> !warnings("Nothing has come from Redis").isEmpty());
        }
    }

    @Test
    void aLoadThatCouldNotBeStoredIsLogged() {
        try (Cinnabar cinnabar =
                Cinnabar.builder(uri).connectTimeout(PATIENCE).timeout(PATIENCE).connect()) {
            Cache<String, String> cache =
                    cinnabar.<String, String>cache("teas", String.class).build();
            proxy.cutAfterRequest("sencha");
            assertThat(cache.get("green", key -> "sencha")).isEqualTo("sencha");
            assertThat(warnings("The cache teas could not store a loaded value"))
                    .singleElement()
                    .asString()
                    .contains("was lost");
        }
    }
}
