package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.binlog.BinlogInvalidator;
import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.spring.autoconfigure.CinnabarAutoConfiguration;
import dev.cinnabar.testing.ClusterTopology;
import dev.cinnabar.testing.DatabaseProcess;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.SentinelTopology;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Health;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Async;
import reactor.core.publisher.Mono;

/** Where the starter connects to, and what stops it from starting. */
class StartTest {
    private static CinnabarServer server;

    static class Names {
        @Cacheable("names")
        String name(long id) {
            return UUID.randomUUID().toString();
        }

        @Cacheable(cacheNames = "later", key = "#id")
        public Mono<String> later(long id, String name) {
            return Mono.just(name);
        }

        public List<Long> ids() {
            return List.of(1L, 2L);
        }

        public Map<Long, String> all(Set<Long> ids) {
            return Map.of(1L, "warm " + ids.size());
        }
    }

    static class Misspelt {
        @Locked(key = "'order:' + #idd")
        void run(long id) {}
    }

    static class Hidden {
        @Locked
        private void run() {}

        void call() {
            run();
        }
    }

    static class Later {
        @Idempotent(key = "#id")
        Future<Long> run(long id) {
            return CompletableFuture.completedFuture(id);
        }
    }

    static class Stranger {
        @RateLimited(limitExpression = "@plams.quota()")
        void run() {}
    }

    static class Wordy {
        @Locked(waitFor = "5 seconds")
        void run() {}
    }

    static class Hasty {
        @Async
        @QueueListener("texts")
        void receive(String text) {}
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.builder()
                .option("maxmemory", "100mb")
                .option("maxmemory-policy", "allkeys-lru")
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spring.redis.host=127.0.0.2                           | Rename it to spring.data.redis.host
            cinnabar.timeout=0                                    | cinnabar.timeout
            cinnabar.cache.defaults.jitter=2                      | cinnabar.cache.defaults.jitter
            cinnabar.cache.caches.names.refresh-after-write=1h    | cinnabar.cache.caches.names.refresh-after-write
            cinnabar.cache.caches.names.ttl=1h                    | cinnabar.cache.caches.names.ttl
            cinnabar.cache.caches.names.tags=#nothing             | cinnabar.cache.caches.names.tags
            cinnabar.cache.caches.names.warm-up.load=#key         | cinnabar.cache.caches.names.warm-up.keys
            cinnabar.binlog.mappings[0].table=items               | cinnabar.binlog.url
            """)
    void aBadPropertyIsNamed(String property, String message) {
        assertThatThrownBy(() -> Apps.start(server.port(), List.of(), property).close())
                .hasStackTraceContaining(message);
    }

    @Test
    void aBadAnnotationIsNamed() {
        Map.of(
                        Misspelt.class,
                        "#idd is none of",
                        Hidden.class,
                        "Hidden.run is private",
                        Later.class,
                        "returns a Future",
                        Stranger.class,
                        "no bean named 'plams'",
                        Wordy.class,
                        "waitFor must be a duration",
                        Hasty.class,
                        "it is @Async")
                .forEach((bean, message) -> assertThatThrownBy(
                                () -> Apps.start(server.port(), List.of(bean), "cinnabar.allow-eviction=true")
                                        .close())
                        .hasStackTraceContaining(message));
    }

    @Test
    void productionWithoutAnAddressGetsNoEmbeddedServer() {
        new ApplicationContextRunner()
                .withBean(
                        Cinnabar.class,
                        () -> Cinnabar.builder(server.uri())
                                .connectTimeout(Apps.PATIENCE)
                                .connect())
                .withBean(
                        LettuceConnectionFactory.class,
                        () -> new LettuceConnectionFactory(server.host(), server.port()))
                .withConfiguration(AutoConfigurations.of(CinnabarAutoConfiguration.class))
                .run(context ->
                        assertThat(context).hasSingleBean(Cinnabar.class).doesNotHaveBean(CinnabarServer.class));
    }

    @Test
    void aServerThatIsDownIsReportedAndNotReplaced() {
        try (FaultProxy proxy = new FaultProxy()) {
            int port = proxy.portFor(server.port());
            proxy.refuse();
            try (var app = Apps.start(port, List.of(Names.class))) {
                var health = app.getBean(org.springframework.boot.actuate.health.HealthIndicator.class);
                assertThat(app.getBeansOfType(CinnabarServer.class)).isEmpty();
                assertThat(health.health().getStatus().getCode()).isEqualTo("DOWN");
                assertThat(app.getBean(Names.class).name(1)).isNotNull();
                proxy.restore();
                await().atMost(Apps.PATIENCE)
                        .until(() -> health.health().getStatus().getCode().equals("UP"));
            }
        }
    }

    @Test
    void theEmbeddedServerOverridesAConfiguredOneAndKeepsItsData(@TempDir Path folder) {
        for (long run = 1; run <= 2; run++) {
            try (var app = Apps.start(
                    0,
                    List.of(),
                    "cinnabar.embedded.enabled=true",
                    "cinnabar.embedded.dir=" + folder,
                    "spring.data.redis.cluster.nodes=127.0.0.1:" + server.port(),
                    "spring.data.redis.password=other",
                    "spring.data.redis.ssl.enabled=true")) {
                assertThat(app.getBean(StringRedisTemplate.class).opsForValue().increment("runs"))
                        .isEqualTo(run);
                assertThat(app.getBean(Cinnabar.class).counters("runs").add("all", 1))
                        .isEqualTo(run);
                assertThat(app.getBean(StringRedisTemplate.class).getClientList())
                        .as("the toolkit needs no socket")
                        .anyMatch(client -> client.getAddressPort().startsWith("in-process:"));
            }
        }
    }

    @Test
    void aCacheGetsItsWarmUpTagsAndFilterOnAServerThatEvicts() {
        String names = "cinnabar.cache.caches.names.";
        try (var app = Apps.start(
                server.port(),
                List.of(Names.class),
                "cinnabar.key-prefix=warm:",
                names + "type=java.lang.String",
                names + "tags='tag' + #key",
                names + "bloom-filter.ids=@'startTest.Names'.ids()",
                names + "warm-up.keys={1L, 2L}",
                names + "warm-up.load-all=@'startTest.Names'.all(#keys)")) {
            Names bean = app.getBean(Names.class);
            assertThat(bean.name(1)).isEqualTo("warm 2");
            app.getBean(CinnabarCacheManager.class).cache("names", String.class).invalidateTag("tag1");
            assertThat(bean.name(1)).isNotNull().isNotEqualTo("warm 2");
            AtomicInteger unknown = new AtomicInteger(100);
            await().atMost(Apps.PATIENCE).until(() -> bean.name(unknown.incrementAndGet()) == null);
        }
    }

    @Test
    void aWarmUpSubscribesToAPublisher() {
        try (var app = Apps.start(
                server.port(),
                List.of(Names.class),
                "cinnabar.cache.caches.later.warm-up.keys={1L}",
                "cinnabar.cache.caches.later.warm-up.load=@'startTest.Names'.later(#key, 'warm')")) {
            assertThat(app.getBean(Names.class).later(1, "cold").block(Apps.PATIENCE))
                    .isEqualTo("warm");
        }
    }

    @Test
    void aWarmUpThatThrowsDoesNotFailTheStart() {
        try (var app = Apps.start(
                server.port(),
                List.of(),
                "cinnabar.cache.caches.names.warm-up.keys={'one'}",
                "cinnabar.cache.caches.names.warm-up.load=T(Long).parseLong(#key)")) {
            assertThat(app.isRunning()).isTrue();
        }
    }

    private static void bothClientsReach(Health.Mode mode, String... properties) {
        Set<String> names = new HashSet<>();
        for (String client : List.of("lettuce", "jedis")) {
            String[] all = Stream.concat(Stream.of(properties), Stream.of("spring.data.redis.client-type=" + client))
                    .toArray(String[]::new);
            try (var app = Apps.start(0, List.of(Names.class), all)) {
                assertThat(app.getBean(Cinnabar.class).health())
                        .isEqualTo(new Health(Health.Status.UP, mode, List.of()));
                IntStream.range(0, 10)
                        .forEach(id -> names.add(app.getBean(Names.class).name(id)));
                Set<String> keys = new HashSet<>();
                app.getBean(TypedRedis.class).scan("cinnabar:cache:*:e:*", keys::add);
                assertThat(keys).hasSize(10);
            }
        }
        assertThat(names).hasSize(10);
    }

    @Test
    void sentinel() {
        try (CinnabarSentinel ours = CinnabarSentinel.start()) {
            bothClientsReachSentinel(ours.primaryName(), ours.sentinels().get(0).port());
        }
        if (Peer.VALKEY.isAvailable()) {
            try (SentinelTopology real = new SentinelTopology()) {
                bothClientsReachSentinel(SentinelTopology.PRIMARY_NAME, real.sentinelPort());
            }
        }
    }

    private static void bothClientsReachSentinel(String primaryName, int port) {
        bothClientsReach(
                Health.Mode.SENTINEL,
                "spring.data.redis.sentinel.master=" + primaryName,
                "spring.data.redis.sentinel.nodes=127.0.0.1:" + port,
                "spring.data.redis.database=2");
    }

    @Test
    void cluster() {
        String nodes = "spring.data.redis.cluster.nodes=127.0.0.1:";
        try (CinnabarCluster ours = CinnabarCluster.start()) {
            bothClientsReach(
                    Health.Mode.CLUSTER, nodes + ours.primaries().get(0).port());
        }
        if (Peer.VALKEY.isAvailable()) {
            try (ClusterTopology real = new ClusterTopology()) {
                bothClientsReach(
                        Health.Mode.CLUSTER, nodes + real.primaryPorts().get(0));
            }
        }
    }

    @Test
    void tlsWithABundleAPasswordAndADatabase(@TempDir Path folder) throws Exception {
        String key = folder.resolve("key.pem").toString();
        String certificate = folder.resolve("cert.pem").toString();
        List<String> openssl = new ArrayList<>(
                List.of(Programs.require("openssl").toString(), "req", "-keyout", key, "-out", certificate));
        openssl.addAll(List.of(
                "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ", -1)));
        assertThat(new ProcessBuilder(openssl).start().waitFor()).isZero();
        int port = ServerProcess.freePort();
        try (ServerProcess server = ServerProcess.any(
                        "--tls-port",
                        "" + port,
                        "--tls-cert-file",
                        certificate,
                        "--tls-key-file",
                        key,
                        "--tls-auth-clients",
                        "no");
                RespClient admin = server.connect()) {
            admin.run("CONFIG SET requirepass secret");
            bothClientsReach(
                    Health.Mode.STANDALONE,
                    "spring.data.redis.host=127.0.0.1",
                    "spring.data.redis.port=" + port,
                    "spring.data.redis.password=secret",
                    "spring.data.redis.database=3",
                    "spring.data.redis.ssl.bundle=redis",
                    "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate);
        }
    }

    @Test
    void aMappedTableInvalidatesItsCache() {
        try (DatabaseProcess database = new DatabaseProcess()) {
            var db = new JdbcTemplate(
                    new org.springframework.jdbc.datasource.DriverManagerDataSource(database.jdbcUrl(), "root", ""));
            db.execute("CREATE TABLE people (id BIGINT PRIMARY KEY)");
            try (var app = Apps.start(
                    server.port(),
                    List.of(Names.class),
                    "cinnabar.key-prefix=binlog:",
                    "spring.datasource.url=" + database.jdbcUrl(),
                    "spring.datasource.username=root",
                    "cinnabar.binlog.mappings[0].table=people",
                    "cinnabar.binlog.mappings[0].cache=names",
                    "cinnabar.binlog.mappings[0].key-columns=id")) {
                await().atMost(Apps.PATIENCE).until(app.getBean(BinlogInvalidator.class)::isReading);
                Names names = app.getBean(Names.class);
                String before =
                        await().atMost(Apps.PATIENCE).until(() -> names.name(7), name -> name.equals(names.name(7)));
                db.update("INSERT INTO people VALUES (7)");
                await().atMost(Apps.PATIENCE).until(() -> !names.name(7).equals(before));
            }
        }
    }
}
