package dev.cinnabar.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Connection factories that applications make themselves. StartTest has those that Spring Boot makes. */
@SuppressWarnings("deprecation")
class ConnectionsTest {
    @TempDir
    static Path folder;

    private static ServerProcess valkey;
    private final List<LettuceConnectionFactory> factories = new ArrayList<>();

    @BeforeAll
    static void start() {
        valkey = ServerProcess.valkey("--unixsocket", folder.resolve("s").toString());
        try (RespClient admin = valkey.connect()) {
            admin.run("ACL SETUSER shop on >secret ~* &* +@all");
        }
    }

    @AfterAll
    static void stop() {
        valkey.close();
    }

    @AfterEach
    void destroy() {
        factories.forEach(LettuceConnectionFactory::destroy);
    }

    private CinnabarBuilder builder(LettuceConnectionFactory factory) {
        factories.add(factory);
        factory.start();
        return Connections.builder(factory, new DefaultListableBeanFactory());
    }

    private void assertLogsInAsShop(LettuceConnectionFactory factory, String name) {
        Duration patience = Duration.ofSeconds(20);
        try (Cinnabar cinnabar = builder(factory)
                        .timeout(patience)
                        .connectTimeout(patience)
                        .connect();
                RespClient admin = valkey.connect()) {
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
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration("127.0.0.1", valkey.port());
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
        assertThat(LettuceServers.areKnown(factory)).isTrue();
    }

    @Test
    void aFactoryThatWasMadeFromAUriAndSoHidesItsUser() {
        RedisConfiguration server = LettuceConnectionFactory.createRedisConfiguration(
                "redis://shop:secret@127.0.0.1:" + valkey.port() + "/3");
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
        var servers = new RedisSentinelConfiguration("main", Set.of("127.0.0.1:" + valkey.port()));
        servers.setPassword("data");
        servers.setSentinelPassword("watch");
        var client = LettuceClientConfiguration.builder()
                .useSsl()
                .disablePeerVerification()
                .build();
        RedisURI uri = LettuceServers.uris(new LettuceConnectionFactory(servers, client))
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
                return RedisClient.create("redis://shop:secret@127.0.0.1:" + valkey.port() + "/3?clientName=own");
            }
        };
        assertLogsInAsShop(ownClient, "own");
        assertThat(LettuceServers.areKnown(ownClient)).isFalse();
    }

    @Test
    void aStaticListOfReplicasIsNotTakenForTheDefaultAddress() {
        var factory =
                new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration("127.0.0.1", valkey.port()));
        assertThatThrownBy(() -> builder(factory)).hasMessageContaining("Cannot tell this client's address");
    }
}
