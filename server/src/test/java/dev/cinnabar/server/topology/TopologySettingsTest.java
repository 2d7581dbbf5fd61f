package dev.cinnabar.server.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A topology follows a setting or refuses it. */
class TopologySettingsTest {
    private static CinnabarServer.Builder with(String name, String value) {
        return CinnabarServer.builder().option(name, value.split(" ", -1));
    }

    private static String run(CinnabarServer server, String command) {
        try (var client = new RespClient(server.port())) {
            return client.run(command);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "cluster-enabled, no",
        "cluster-require-full-coverage, yes",
        "cluster-announce-ip, 127.0.0.2",
        "cluster-announce-hostname, localhost",
        "cluster-announce-port, 7000",
        "cluster-preferred-endpoint-type, hostname",
        "cluster-slot-stats-enabled, yes",
        "cluster-port, 17000",
        "tls-cluster, yes",
        "databases, 16"
    })
    void aClusterRefusesWhatItWouldIgnore(String name, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CinnabarCluster.start(1, 0, with(name, value)))
                .withMessageContaining("option '" + name + "'");
        try (var cluster = CinnabarCluster.start(1, 0)) {
            assertThat(run(cluster.nodes().get(0), "CONFIG SET " + name + " " + value))
                    .startsWith("-ERR CONFIG SET failed");
        }
    }

    @Test
    void noTopologyTakesSettingsThatItsReplicationWouldOverride() {
        try (var other = CinnabarServer.start()) {
            for (var settings :
                    List.of(with("replicaof", "127.0.0.1 " + other.port()), with("repl-diskless-load", "disabled"))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> CinnabarCluster.start(1, 1, settings))
                        .withMessageContaining("test topology");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> CinnabarSentinel.start(1, settings))
                        .withMessageContaining("test topology");
            }
        }
    }

    @Test
    void aClusterTakesTheSettingsThatDescribeIt() {
        var settings = with("cluster-enabled", "yes")
                .option("cluster-require-full-coverage", "no")
                .option("cluster-databases", "3")
                .option("databases", "3")
                .option("repl-diskless-load", "flush-before-load");
        try (var cluster = CinnabarCluster.start(1, 1, settings)) {
            CinnabarServer replica = cluster.nodes().get(1);
            replica.restart();
            assertThat(run(replica, "CONFIG GET repl-diskless-load")).contains("flush-before-load");
            assertThat(run(replica, "SELECT 2")).isEqualTo("+OK");
            assertThat(run(replica, "SELECT 3")).contains("out of range");
        }
    }

    @Test
    void sentinelsFollowTheReplicasPrioritiesAndHideThoseThatAreNotAnnounced() {
        try (var sentinel = CinnabarSentinel.start(3)) {
            List<CinnabarServer> replicas = sentinel.replicas();
            run(replicas.get(0), "CONFIG SET replica-priority 0");
            run(replicas.get(1), "CONFIG SET replica-announced no");
            run(replicas.get(2), "CONFIG SET replica-priority 7");
            sentinel.awaitReplication();
            assertThat(run(sentinel.sentinels().get(0), "SENTINEL REPLICAS mymaster"))
                    .containsPattern("slave-priority\\W+0\\W")
                    .containsPattern("slave-priority\\W+7\\W")
                    .doesNotContain("127.0.0.1:" + replicas.get(1).port());
            assertThat(sentinel.failover()).isSameAs(replicas.get(2));
        }
        try (var sentinel = CinnabarSentinel.start(1, with("replica-priority", "0"))) {
            assertThatIllegalStateException().isThrownBy(sentinel::failover).withMessageContaining("may be promoted");
            assertThat(run(sentinel.sentinels().get(0), "SENTINEL FAILOVER mymaster"))
                    .startsWith("-NOGOODSLAVE");
        }
    }
}
