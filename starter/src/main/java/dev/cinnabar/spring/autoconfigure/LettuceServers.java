package dev.cinnabar.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.RedisCodec;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads from a Lettuce connection factory's settings the URIs that it gave its client, which does not show them. */
@SuppressWarnings("deprecation") // Spring Boot 3.2 has only these forms of peer verification and credentials provider.
final class LettuceServers {
    private static final boolean HAS_VERIFY_MODE =
            ClassUtils.hasMethod(LettuceClientConfiguration.class, "getVerifyMode");

    private LettuceServers() {}

    /** Whether the settings say where the factory's client connects. */
    static boolean areKnown(LettuceConnectionFactory factory) {
        Method creation = ReflectionUtils.findMethod(ClassUtils.getUserClass(factory), "createClient");
        return (creation == null || creation.getDeclaringClass() == LettuceConnectionFactory.class)
                && (!(factory.getRequiredNativeClient() instanceof RedisClient client) || hasAddress(client));
    }

    /**
     * A factory with a fixed list of primary and replicas shows only the default address, and its client has none. Lettuce
     * checks for an address before it checks the codec, so this opens no connection.
     */
    private static boolean hasAddress(RedisClient client) {
        try {
            client.connect((RedisCodec<?, ?>) null).close();
            return true;
        } catch (IllegalArgumentException noCodec) {
            return true;
        } catch (IllegalStateException noAddress) {
            return false;
        }
    }

    static List<RedisURI> uris(LettuceConnectionFactory factory) {
        RedisConfiguration servers = Stream.<@Nullable RedisConfiguration>of(
                        factory.getSentinelConfiguration(),
                        factory.getClusterConfiguration(),
                        factory.getSocketConfiguration())
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> standalone(factory));
        LettuceClientConfiguration client = factory.getClientConfiguration();
        List<RedisURI> uris = ServerUris.of(servers);
        for (RedisURI uri : uris) {
            ServerUris.withSentinels(uri).forEach(each -> configure(each, client));
            String password = factory.getPassword();
            if (password != null && servers instanceof RedisStandaloneConfiguration && hidesItsUser(factory)) {
                uri.setCredentialsProvider(
                        RedisCredentialsProvider.from(() -> RedisCredentials.just(askForUser(factory), password)));
            }
            client.getRedisCredentialsProviderFactory().ifPresent(providers -> provide(uri, providers, servers));
        }
        return uris;
    }

    /**
     * A factory that was given a plain {@link RedisConfiguration}, as one made from a URI is, shows everything in it but the
     * user's name. Its standalone configuration is then an unused default.
     */
    private static boolean hidesItsUser(LettuceConnectionFactory factory) {
        return !factory.getStandaloneConfiguration().getPassword().isPresent();
    }

    private static RedisStandaloneConfiguration standalone(LettuceConnectionFactory factory) {
        RedisStandaloneConfiguration used = new RedisStandaloneConfiguration(factory.getHostName(), factory.getPort());
        used.setDatabase(factory.getDatabase());
        used.setPassword(factory.getPassword());
        used.setUsername(factory.getStandaloneConfiguration().getUsername());
        return used;
    }

    /** Null for a server that has no users. The toolkit calls this on a thread of its own, whenever it connects. */
    private static @Nullable String askForUser(LettuceConnectionFactory factory) {
        try (RedisConnection connection = factory.getConnection()) {
            try {
                String user =
                        new String((byte[]) requireNonNull(connection.execute("ACL", "WHOAMI".getBytes(UTF_8))), UTF_8);
                return user.equals("default") ? null : user;
            } catch (DataAccessException e) {
                if (e.getCause() instanceof RedisCommandExecutionException) {
                    return null;
                }
                throw e;
            }
        }
    }

    private static void configure(RedisURI uri, LettuceClientConfiguration client) {
        client.getClientName().ifPresent(uri::setClientName);
        uri.setSsl(client.isUseSsl());
        if (HAS_VERIFY_MODE) {
            uri.setVerifyPeer(client.getVerifyMode());
        } else {
            uri.setVerifyPeer(client.isVerifyPeer());
        }
    }

    private static void provide(RedisURI uri, RedisCredentialsProviderFactory providers, RedisConfiguration servers) {
        RedisCredentialsProvider provider = providers.createCredentialsProvider(servers);
        if (provider != null) {
            uri.setCredentialsProvider(provider);
        }
        if (servers instanceof RedisSentinelConfiguration sentinel) {
            RedisCredentialsProvider forSentinels = providers.createSentinelCredentialsProvider(sentinel);
            uri.getSentinels().forEach(each -> each.setCredentialsProvider(forSentinels));
        }
    }
}
