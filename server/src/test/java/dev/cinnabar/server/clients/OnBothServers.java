package dev.cinnabar.server.clients;

import static org.awaitility.Awaitility.await;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.ServerProcess;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** A base for tests of unchanged client libraries: each runs on this server and on real Valkey. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"cinnabar", "valkey"})
abstract class OnBothServers {
    private final ArrayDeque<AutoCloseable> resources = new ArrayDeque<>();

    @Parameter
    String serverName;

    int port;

    @BeforeEach
    final void startServer() {
        port = serverName.equals("valkey")
                ? closing(ServerProcess.valkey()).port()
                : closing(CinnabarServer.start()).port();
    }

    final String uri() {
        return "redis://127.0.0.1:" + port;
    }

    final <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .until(condition);
    }

    @AfterEach
    final void closeResources() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }
}
