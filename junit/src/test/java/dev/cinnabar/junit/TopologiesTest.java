package dev.cinnabar.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.Fault;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CinnabarExtension.class)
class TopologiesTest {
    private static final List<CinnabarServer> USED = new CopyOnWriteArrayList<>();

    @Test
    void injectsAClusterOnTheManualClock(CinnabarCluster cluster, ManualClock clock) {
        USED.addAll(cluster.nodes());
        assertThat(cluster.nodes()).hasSize(6);
        assertKeyAgesAcross(() -> cluster.failover(cluster.primaryOf("code")), cluster.primaryOf("code"), clock);
    }

    @Test
    void injectsSentinelsOnTheManualClock(CinnabarSentinel sentinel, ManualClock clock) {
        USED.addAll(sentinel.sentinels());
        assertKeyAgesAcross(sentinel::failover, sentinel.primary(), clock);
    }

    private static void assertKeyAgesAcross(
            Supplier<CinnabarServer> failover, CinnabarServer first, ManualClock clock) {
        try (var client = new RespClient(first.port())) {
            client.call("SETEX", "code", 30, "4711");
        }
        clock.advance(Duration.ofSeconds(10));
        try (var client = new RespClient(failover.get().port())) {
            assertThat(client.call("TTL", "code").number()).isEqualTo(20);
        }
    }

    @AfterAll
    static void allWereClosed() {
        for (CinnabarServer server : USED) {
            assertThatThrownBy(() -> server.inject(Fault.disconnect("PING"))).hasMessage("The server is closed");
        }
    }
}
