package dev.cinnabar.toolkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectTest {
    private static void assertWorks(CinnabarBuilder builder) {
        try (Cinnabar cinnabar =
                Deployment.patient(builder).keyPrefix(Deployment.newPrefix()).connect()) {
            Redis redis = cinnabar.internal();
            assertThat(redis.call("INCR", redis.keys("test").key("a")).asLong()).isEqualTo(1);
        }
    }

    @OnEveryDeployment
    void findsOutHowTheServersAreArranged(Deployment deployment) {
        Health.Mode mode = switch (deployment) {
            case EMBEDDED, IN_PROCESS, VALKEY -> Health.Mode.STANDALONE;
            case EMBEDDED_SENTINEL, SENTINEL -> Health.Mode.SENTINEL;
            case EMBEDDED_CLUSTER, CLUSTER -> Health.Mode.CLUSTER;
        };
        try (Cinnabar cinnabar = deployment.connect()) {
            assertThat(cinnabar.health()).isEqualTo(new Health(Health.Status.UP, mode, List.of()));
        }
    }

    @OnClusters
    void oneClusterSeedMayBeDown(Deployment deployment) {
        int live = deployment.topology().primaryPorts().get(1);
        try (FaultProxy down = new FaultProxy()) {
            down.refuse();
            assertWorks(Cinnabar.builder("redis://127.0.0.1:" + down.portFor(live) + ",127.0.0.1:" + live));
        }
    }

    @OnClusters
    void leavesTheUsersClientsAlone(Deployment deployment) {
        try (RedisClient client =
                RedisClient.create(Deployment.EMBEDDED.topology().uri())) {
            ClientOptions options = client.getOptions();
            assertWorks(Cinnabar.builder(client));
            assertThat(client.getOptions()).isSameAs(options);
            assertThat(client.connect().sync().ping()).isEqualTo("PONG");
        }
        try (RedisClusterClient client =
                RedisClusterClient.create(deployment.topology().uri())) {
            assertWorks(Cinnabar.builder(client));
            assertThat(client.connect().sync().ping()).isEqualTo("PONG");
        }
    }

    @Test
    void logsInAndNeverShowsThePassword() {
        try (Topology server = StandaloneTopology.any(
                "--requirepass", "s3cret", "--user", "app", "on", ">p@ss", "~*", "&*", "+@all", "-@dangerous")) {
            assertWorks(Cinnabar.builder(server.uri()).password("s3cret"));
            assertWorks(Cinnabar.builder(server.uri()).user("app", "p@ss"));
            assertWorks(Cinnabar.builder(server.uri().replace("//", "//app:p%40ss@") + "/3"));
            assertThatThrownBy(() -> Deployment.patient(Cinnabar.builder(server.uri()))
                            .password("mistaken")
                            .startWhileDown(true)
                            .connect())
                    .isInstanceOf(NotSentException.class)
                    .hasMessageMatching("Cannot connect to Redis at 127.0.0.1:\\d+: WRONGPASS .*")
                    .hasMessageNotContaining("mistaken");
        }
        assertThatThrownBy(() -> Cinnabar.builder("redis://:top secret@127.0.0.1"))
                .hasMessageNotContaining("top secret")
                .hasNoCause();
    }

    @Test
    void logsInAsAUserThatNeedsNoPassword() {
        try (Topology server = StandaloneTopology.any(
                "--requirepass", "s3cret", "--user", "app", "on", "nopass", "~*", "&*", "+@all")) {
            assertWorks(Cinnabar.builder(server.uri()).user("app", ""));
        }
    }

    @Test
    void logsInToSentinelsWithCredentialsOfTheirOwn(@TempDir Path folder) throws Exception {
        try (ServerProcess primary = ServerProcess.any("--requirepass", "data")) {
            Path config = Files.writeString(
                    folder.resolve("sentinel.conf"),
                    "requirepass watch\nsentinel monitor main 127.0.0.1 " + primary.port()
                            + " 1\nsentinel auth-pass main data\n");
            try (ServerProcess sentinel = new ServerProcess(
                    List.of(Programs.require("valkey-sentinel").toString(), config.toString()))) {
                String uri = "redis-sentinel://data@127.0.0.1:" + sentinel.port() + "#main";
                assertWorks(Cinnabar.builder(uri).sentinelUser(null, "watch"));
                assertWorks(Cinnabar.builder(uri).sentinelUser("default", "watch"));
                assertWorks(Cinnabar.builder(uri.replace("#", "/3#")).sentinelUser(null, "watch"));
                assertThatThrownBy(Deployment.patient(Cinnabar.builder(uri)).startWhileDown(true)::connect)
                        .isInstanceOf(NotSentException.class);
            }
        }
    }

    @Test
    void speaksTlsAndChecksTheCertificate(@TempDir Path folder) throws Exception {
        String key = folder.resolve("key.pem").toString();
        Path certificate = folder.resolve("cert.pem");
        Process openssl = new ProcessBuilder(
                        Programs.require("openssl").toString(),
                        "req",
                        "-x509",
                        "-newkey",
                        "ec",
                        "-pkeyopt",
                        "ec_paramgen_curve:prime256v1",
                        "-nodes",
                        "-subj",
                        "/CN=test",
                        "-addext",
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        key,
                        "-out",
                        certificate.toString())
                .start();
        assertThat(openssl.waitFor()).isZero();
        int port = ServerProcess.freePort();
        try (Topology unused = StandaloneTopology.any(
                "--tls-port",
                "" + port,
                "--tls-cert-file",
                certificate.toString(),
                "--tls-key-file",
                key,
                "--tls-auth-clients",
                "no")) {
            assertWorks(Cinnabar.builder("redis://127.0.0.1:" + port)
                    .tls(SslOptions.builder().trustManager(certificate.toFile()).build()));
            assertThatThrownBy(Deployment.patient(Cinnabar.builder("rediss://127.0.0.1:" + port))::connect)
                    .isInstanceOf(NotSentException.class)
                    .hasMessageContaining("certif");
            CinnabarBuilder plain = Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + port));
            assertThatThrownBy(plain::connect).hasMessageContaining("If it expects TLS");
            try (Cinnabar down = plain.startWhileDown(true).connect()) {
                assertThat(down.health().problems())
                        .singleElement()
                        .asString()
                        .contains("If it expects TLS")
                        .doesNotContain("CLUSTER");
            }
        }
    }

    @OnEveryDeployment
    void startsWhileDownOnlyWhenAsked(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy()) {
            proxy.refuse();
            CinnabarBuilder builder = deployment.builder(Deployment.newPrefix(), proxy);
            assertThatThrownBy(builder::connect).isInstanceOf(NotSentException.class);
            try (Cinnabar cinnabar = builder.startWhileDown(true).connect()) {
                Redis redis = cinnabar.internal();
                Key key = redis.keys("test").key("a");
                Subscription subscription = redis.subscribe(key, message -> {});
                assertThat(cinnabar.health().status()).isEqualTo(Health.Status.DOWN);
                assertThatThrownBy(() -> redis.call("INCR", key)).isInstanceOf(NotSentException.class);
                proxy.restore();
                Deployment.awaitUp(cinnabar);
                assertThat(subscription.awaitLive(Deployment.PATIENCE)).isTrue();
                assertThat(redis.call("INCR", key).asLong()).isEqualTo(1);
            }
        }
    }

    @Test
    void closingStopsRecipesFirstAndLeavesNoThread() {
        Deployment.EMBEDDED.topology(); // the shared server and its thread outlive this test
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Cinnabar cinnabar = Deployment.EMBEDDED.connect();
        Redis redis = cinnabar.internal();
        Key key = redis.keys("test").key("a");
        assertThat(redis.subscribe(key, message -> {}).awaitLive(Deployment.PATIENCE))
                .isTrue();
        AtomicLong lastWrite = new AtomicLong();
        redis.onClose(() -> lastWrite.set(redis.call("INCR", key).asLong()));
        cinnabar.close();
        cinnabar.close();
        assertThat(lastWrite).hasValue(1);
        assertThatThrownBy(() -> redis.call("GET", key))
                .isInstanceOf(NotSentException.class)
                .hasMessageContaining("closed");
        Deployment.eventually()
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .noneMatch(thread ->
                                !before.contains(thread) && thread.getName().startsWith("cinnabar-")));
    }

    @Test
    void publishesMetersToMicrometer() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            SimpleMeterRegistry registry = new SimpleMeterRegistry();
            new CinnabarMetrics(cinnabar).bindTo(registry);
            Redis redis = cinnabar.internal();
            redis.call("GET", redis.keys("test").key("a"));
            redis.metrics().counter("later", "name", "x").add(2);
            assertThat(registry.get("cinnabar.calls")
                            .tag("outcome", "success")
                            .functionTimer()
                            .count())
                    .isEqualTo(1);
            assertThat(registry.get("cinnabar.later")
                            .tag("name", "x")
                            .functionCounter()
                            .count())
                    .isEqualTo(2);
            assertThat(registry.get("cinnabar.up").gauge().value()).isEqualTo(1);
        }
    }
}
