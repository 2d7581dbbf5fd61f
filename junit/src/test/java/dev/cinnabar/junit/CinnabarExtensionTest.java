package dev.cinnabar.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.Fault;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

class CinnabarExtensionTest {
    private static final Set<CinnabarServer> STARTED = ConcurrentHashMap.newKeySet();

    private static String run(CinnabarServer server, String command) {
        STARTED.add(server);
        try (var client = new RespClient(server.port())) {
            return client.run(command);
        }
    }

    @AfterAll
    static void everyServerIsClosed() {
        assertThat(STARTED)
                .isNotEmpty()
                .allSatisfy(server ->
                        assertThatIllegalStateException().isThrownBy(() -> server.inject(Fault.disconnect("*"))));
    }

    @Nested
    @ExtendWith(CinnabarExtension.class)
    class ServerPerTest {
        @BeforeEach
        void startsEmpty(CinnabarServer server) {
            assertThat(run(server, "INCR runs")).isEqualTo(":1");
        }

        @AfterEach
        void isStillThere(CinnabarServer server) {
            assertThat(run(server, "EXISTS runs")).isEqualTo(":1");
        }

        @Test
        void addressIsTheServers(CinnabarServer server, InetSocketAddress address) {
            assertThat(address.getHostString() + ":" + address.getPort()).isEqualTo("127.0.0.1:" + server.port());
        }

        @Test
        void clockIsTheServersEvenAfterARestart(CinnabarServer server, ManualClock clock) {
            server.restart();
            run(server, "SET runs 1");
            run(server, "SET code 4711 EX 30");
            clock.advance(Duration.ofSeconds(30));
            assertThat(run(server, "EXISTS code")).isEqualTo(":1");
            clock.advance(Duration.ofMillis(1));
            assertThat(run(server, "EXISTS code")).isEqualTo(":0");
        }
    }

    @Nested
    class ServerPerClass {
        @RegisterExtension
        static final CinnabarExtension CINNABAR = new CinnabarExtension(builder -> builder.option("databases", "2"));

        @BeforeAll
        static void hasItsSettings(CinnabarServer server) {
            assertThat(run(server, "SELECT 2")).startsWith("-ERR");
        }

        @RepeatedTest(2)
        void keepsDataButNotFaults(CinnabarServer server, RepetitionInfo repetition) {
            assertThat(run(server, "INCR runs")).isEqualTo(":" + repetition.getCurrentRepetition());
            server.inject(Fault.error("INCR", "ERR left over"));
        }
    }
}
