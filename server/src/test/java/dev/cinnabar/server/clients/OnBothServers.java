package dev.cinnabar.server.clients;

import static dev.cinnabar.testing.Polling.await;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.ServerProcess;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A base for tests of unchanged client libraries: each runs on this server and on real Valkey, if that is there. */
@ParameterizedClass(name = "{0}")
@MethodSource("servers")
abstract class OnBothServers {
    private final ArrayDeque<AutoCloseable> resources = new ArrayDeque<>();

    @Parameter
    String serverName;

    int port;

    static List<String> servers() {
        return Peer.VALKEY.isAvailable() ? List.of("cinnabar", "valkey") : List.of("cinnabar");
    }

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
