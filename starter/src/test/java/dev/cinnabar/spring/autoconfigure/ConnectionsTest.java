package dev.cinnabar.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarBuilder;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;

/** Connection factories that applications make themselves. StartTest has those that Spring Boot makes. */
@SuppressWarnings("deprecation")
class ConnectionsTest {
    @TempDir
    static Path folder;

    private static ServerProcess process;
    private final List<LettuceConnectionFactory> factories = new ArrayList<>();
    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    private final LettuceServers lettuceServers = new LettuceServers();

    @BeforeAll
    static void start() {
        process = ServerProcess.any("--unixsocket", folder.resolve("s").toString());
        try (RespClient admin = process.connect()) {
            admin.run("ACL SETUSER shop on >secret ~* &* +@all");
            admin.run("ACL SETUSER open on nopass ~* &* +@all");
        }
    }

    @AfterAll
    static void stop() {
        process.close();
    }

    @AfterEach
    void destroy() {
        factories.forEach(LettuceConnectionFactory::destroy);
    }

    @BeforeEach
    void watchFactories() {
        beans.registerSingleton("servers", lettuceServers);
        beans.addBeanPostProcessor(lettuceServers);
    }

    private LettuceConnectionFactory asBean(LettuceConnectionFactory factory) {
        if (!factories.contains(factory)) {
            factories.add(factory);
            beans.initializeBean(factory, "factory");
        }
        return factory;
    }

    private CinnabarBuilder builder(LettuceConnectionFactory factory) {
        return Connections.builder(asBean(factory), beans);
    }

    private Cinnabar connect(LettuceConnectionFactory factory) {
        Duration patience = Duration.ofSeconds(20);
        return builder(factory).timeout(patience).connectTimeout(patience).connect();
    }

    private void assertAgreesWithTheTemplate(LettuceConnectionFactory factory) {
        String name = UUID.randomUUID().toString();
        try (Cinnabar cinnabar = connect(factory);
                RespClient admin = process.connect()) {
            cinnabar.counters(name).add("all", 1);
            assertThat(new StringRedisTemplate(factory).keys("*" + name + "*")).isNotEmpty();
            assertThat(List.of(admin.run("CLIENT LIST").toString().split("id=", -1)))
                    .filteredOn(client -> client.contains(" name=" + factory.getClientName() + " "))
                    .map(client -> client.replaceAll("(?s).* user=(\\S+).*", "$1"))
                    .hasSizeGreaterThan(1)
                    .satisfies(users -> assertThat(Set.<String>copyOf(users)).hasSize(1));
        }
    }

    @Test
    void aSettingThatIsChangedAfterSpringStartedTheFactory() {
        RedisStandaloneConfiguration shared = standalone();
        var factory = asBean(new LettuceConnectionFactory(shared, named("changed")));
        shared.setDatabase(4);
        shared.setUsername("shop");
        shared.setPassword("secret");
        assertAgreesWithTheTemplate(factory);
    }

    @Test
    void aSettingThatIsChangedAfterTheApplicationStartedTheFactory() {
        var factory = new LettuceConnectionFactory(standalone(), named("started"));
        factory.afterPropertiesSet();
        factory.setDatabase(4);
        assertAgreesWithTheTemplate(factory);
    }

    @Test
    void aSubclassThatOverridesASetting() {
        var socket = new RedisSocketConfiguration(folder.resolve("s").toString());
        var factory = new LettuceConnectionFactory(socket) {
            @Override
            public int getDatabase() {
                return 3;
            }
        };
        try (Cinnabar cinnabar = connect(factory);
                RespClient admin = process.connect()) {
            cinnabar.counters("overridden").add("all", 1);
            admin.run("SELECT 3");
            assertThat(admin.run("KEYS *").toString()).contains("overridden");
        }
    }

    @Test
    void aFactoryWithoutEarlyStartUp() {
        assumeTrue(ClassUtils.hasMethod(LettuceConnectionFactory.class, "setEarlyStartup", boolean.class));
        var factory = new LettuceConnectionFactory(standalone(), named("late"));
        new BeanWrapperImpl(factory).setPropertyValue("earlyStartup", false);
        assertAgreesWithTheTemplate(factory);
    }

    @Test
    void aUserWithoutAPassword() {
        RedisStandaloneConfiguration server = standalone();
        server.setUsername("open");
        assertAgreesWithTheTemplate(new LettuceConnectionFactory(server, named("open")));
    }

    @Test
    void aBlankUserIsNone() {
        try (ServerProcess guarded = ServerProcess.any("--requirepass", "secret")) {
            var server = new RedisStandaloneConfiguration("127.0.0.1", guarded.port());
            server.setUsername(" ");
            server.setPassword("secret");
            try (Cinnabar cinnabar = connect(new LettuceConnectionFactory(server))) {
                assertThat(cinnabar.counters("blank").add("all", 1)).isEqualTo(1);
            }
        }
    }

    private void assertLogsInAsShop(LettuceConnectionFactory factory, String name) {
        try (Cinnabar cinnabar = connect(factory);
                RespClient admin = process.connect()) {
            assertThat(cinnabar.counters(name).add("all", 1)).isEqualTo(1);
            assertThat(admin.run("CLIENT LIST").toString().split("id=", -1))
                    .filteredOn(client -> client.contains(" name=" + name + " "))
                    .isNotEmpty()
                    .allMatch(client -> client.contains(" user=shop ") && client.contains(" db=3 "));
        }
    }

    private static LettuceClientConfiguration named(String name) {
        return LettuceClientConfiguration.builder().clientName(name).build();
    }

    private static RedisStandaloneConfiguration standalone() {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration("127.0.0.1", process.port());
        server.setDatabase(3);
        return server;
    }

    @Test
    void aUserWithAPassword() {
        RedisStandaloneConfiguration server = standalone();
        server.setUsername("shop");
        server.setPassword("secret");
        var factory = new LettuceConnectionFactory(server, named("plain"));
        assertLogsInAsShop(factory, "plain");
        assertThat(lettuceServers.uris(factory)).isNotEmpty();
    }

    @Test
    void aFactoryThatWasMadeFromAUriAndSoHidesItsUser() {
        RedisConfiguration server = LettuceConnectionFactory.createRedisConfiguration(
                "redis://shop:secret@127.0.0.1:" + process.port() + "/3");
        assertLogsInAsShop(new LettuceConnectionFactory(server, named("uri")), "uri");
    }

    @Test
    void aUnixSocket() {
        RedisSocketConfiguration server =
                new RedisSocketConfiguration(folder.resolve("s").toString());
        server.setDatabase(3);
        server.setUsername("shop");
        server.setPassword("secret");
        assertLogsInAsShop(new LettuceConnectionFactory(server, named("socket")), "socket");
    }

    @Test
    void aCredentialsProvider() {
        var client = LettuceClientConfiguration.builder()
                .clientName("provided")
                .redisCredentialsProviderFactory(new RedisCredentialsProviderFactory() {
                    @Override
                    public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
                        return RedisCredentialsProvider.from(() -> RedisCredentials.just("shop", "secret"));
                    }
                })
                .build();
        assertLogsInAsShop(new LettuceConnectionFactory(standalone(), client), "provided");
    }

    @Test
    void sentinelsHaveTheirOwnPasswordAndTheClientsTlsSettings() {
        var servers = new RedisSentinelConfiguration("main", Set.of("127.0.0.1:" + process.port()));
        servers.setPassword("data");
        servers.setSentinelPassword("watch");
        var client = LettuceClientConfiguration.builder()
                .useSsl()
                .disablePeerVerification()
                .build();
        RedisURI uri = lettuceServers
                .uris(asBean(new LettuceConnectionFactory(servers, client)))
                .get(0);
        assertThat(ServerUris.withSentinels(uri))
                .allMatch(each -> each.isSsl() && each.getVerifyMode() == SslVerifyMode.NONE)
                .map(each -> new String(each.getCredentialsProvider()
                        .resolveCredentials()
                        .block()
                        .getPassword()))
                .containsExactly("data", "watch");
    }

    @Test
    void aFactoryThatMakesItsOwnClient() {
        var ownClient = new LettuceConnectionFactory(standalone()) {
            @Override
            protected AbstractRedisClient createClient() {
                return RedisClient.create("redis://shop:secret@127.0.0.1:" + process.port() + "/3?clientName=own");
            }
        };
        assertLogsInAsShop(ownClient, "own");
        assertThat(lettuceServers.uris(ownClient)).isEmpty();
    }

    @Test
    void aStaticListOfReplicasIsNotTakenForTheDefaultAddress() {
        var factory =
                new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration("127.0.0.1", process.port()));
        assertThatThrownBy(() -> builder(factory)).hasMessageContaining("Cannot tell this client's address");
    }
}
