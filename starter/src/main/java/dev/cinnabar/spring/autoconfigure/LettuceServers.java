package dev.cinnabar.spring.autoconfigure;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.RedisCodec;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisPassword;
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

    /** Whether the settings say all of where and as whom the factory's client connects. */
    static boolean areKnown(LettuceConnectionFactory factory) {
        Method creation = ReflectionUtils.findMethod(ClassUtils.getUserClass(factory), "createClient");
        return (creation == null || creation.getDeclaringClass() == LettuceConnectionFactory.class)
                && !hidesItsConfiguration(factory)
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
        RedisConfiguration servers = configuration(factory);
        LettuceClientConfiguration client = factory.getClientConfiguration();
        List<RedisURI> uris = ServerUris.of(servers);
        for (RedisURI uri : uris) {
            ServerUris.withSentinels(uri).forEach(each -> configure(each, client));
            client.getRedisCredentialsProviderFactory().ifPresent(providers -> provide(uri, providers, servers));
        }
        return uris;
    }

    private static RedisConfiguration configuration(LettuceConnectionFactory factory) {
        return Stream.<@Nullable RedisConfiguration>of(
                        factory.getSentinelConfiguration(),
                        factory.getClusterConfiguration(),
                        factory.getSocketConfiguration())
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(factory::getStandaloneConfiguration);
    }

    /**
     * A factory that was given one server as a plain {@link RedisConfiguration}, as one made from a URI is, shows an unused
     * default in its place, and has no accessor for the user's name.
     */
    private static boolean hidesItsConfiguration(LettuceConnectionFactory factory) {
        return configuration(factory) instanceof RedisStandaloneConfiguration shown
                && !(shown.getHostName().equals(factory.getHostName())
                        && shown.getPort() == factory.getPort()
                        && shown.getDatabase() == factory.getDatabase()
                        && shown.getPassword().equals(RedisPassword.of(factory.getPassword())));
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
