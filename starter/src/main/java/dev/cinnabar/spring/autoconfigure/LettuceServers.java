package dev.cinnabar.spring.autoconfigure;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.RedisCodec;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.ClassUtils;

/**
 * Reads from a Lettuce connection factory's settings the URIs that it gave its client, which does not show them. It does so
 * as Spring starts the factory, because a setting that is changed later never reaches the client, or the templates.
 */
@SuppressWarnings("deprecation") // Spring Boot 3.2 has only these forms of peer verification and credentials provider.
final class LettuceServers implements BeanPostProcessor, PriorityOrdered {
    private static final boolean HAS_VERIFY_MODE =
            ClassUtils.hasMethod(LettuceClientConfiguration.class, "getVerifyMode");

    /** A factory that Spring is about to start has no URIs yet. */
    private final Map<LettuceConnectionFactory, List<RedisURI>> atStart =
            Collections.synchronizedMap(new WeakHashMap<>());

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        // A subclass may make its client from anything.
        if (bean instanceof LettuceConnectionFactory factory
                && factory.getClass() == LettuceConnectionFactory.class
                && !factory.isRunning()) {
            atStart.put(factory, List.of());
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof LettuceConnectionFactory factory
                && atStart.containsKey(factory)
                && factory.isRunning()
                && areKnown(factory)) {
            atStart.put(factory, configured(factory));
        }
        return bean;
    }

    /** The URIs of the factory's client, or none if only the client knows them. */
    List<RedisURI> uris(LettuceConnectionFactory factory) {
        List<RedisURI> uris = atStart.getOrDefault(factory, List.of());
        factory.getClientConfiguration()
                .getRedisCredentialsProviderFactory()
                .ifPresent(providers -> uris.forEach(uri -> provide(uri, providers, configuration(factory))));
        return uris;
    }

    /** Whether the settings say all of where and as whom the factory's client connects. */
    private static boolean areKnown(LettuceConnectionFactory factory) {
        return !hidesItsConfiguration(factory)
                && !hasUserWithoutPassword(factory)
                && (!(factory.getRequiredNativeClient() instanceof RedisClient client) || hasAddress(client));
    }

    /** Spring has Lettuce log in as such a user, but not Jedis, so {@link ServerUris} cannot say. */
    private static boolean hasUserWithoutPassword(LettuceConnectionFactory factory) {
        return configuration(factory) instanceof RedisConfiguration.WithAuthentication login
                && login.getUsername() != null
                && !login.getPassword().isPresent();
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

    private static List<RedisURI> configured(LettuceConnectionFactory factory) {
        List<RedisURI> uris = ServerUris.of(configuration(factory));
        for (RedisURI uri : uris) {
            ServerUris.withSentinels(uri).forEach(each -> configure(each, factory.getClientConfiguration()));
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
