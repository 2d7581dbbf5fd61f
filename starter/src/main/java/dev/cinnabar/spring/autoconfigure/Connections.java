package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarBuilder;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/** Finds the servers in Spring's connection factory, where properties, connection details and customizers have all arrived. */
final class Connections {
    private Connections() {}

    static CinnabarBuilder builder(RedisConnectionFactory factory, ConfigurableListableBeanFactory beans) {
        if (factory instanceof LettuceConnectionFactory lettuce) {
            if (!lettuce.isRunning() && lettuce.isAutoStartup()) {
                lettuce.start(); // Without early start-up, Spring would do so only after all beans are made.
            }
            List<RedisURI> uris = beans.getBean(LettuceServers.class).uris(lettuce);
            return Cinnabar.builder(lettuce.getRequiredNativeClient(), uris.toArray(RedisURI[]::new));
        } else if (isJedis(factory, beans)) {
            return Jedis.builder(factory, BootVersions.sslBundle(beans));
        }
        throw new IllegalStateException(
                "Cinnabar cannot tell which servers a " + factory.getClass().getName()
                        + " uses. Define a Cinnabar bean, such as Cinnabar.connect(\"redis://host:6379\")");
    }

    /** Whether the factory leads to one server at this address, without TLS. */
    static boolean leadsTo(
            RedisConnectionFactory factory, String host, int port, ConfigurableListableBeanFactory beans) {
        if (factory instanceof LettuceConnectionFactory lettuce) {
            return !lettuce.isClusterAware()
                    && !lettuce.isRedisSentinelAware()
                    && !lettuce.isUseSsl()
                    && lettuce.getHostName().equals(host)
                    && lettuce.getPort() == port;
        }
        return isJedis(factory, beans) && Jedis.leadsTo(factory, host, port);
    }

    private static boolean isJedis(RedisConnectionFactory factory, ConfigurableListableBeanFactory beans) {
        return ClassUtils.isPresent("redis.clients.jedis.Jedis", beans.getBeanClassLoader())
                && factory instanceof JedisConnectionFactory;
    }

    /** It is loaded only if Jedis is present. */
    private static final class Jedis {
        static CinnabarBuilder builder(RedisConnectionFactory factory, @Nullable SslBundle bundle) {
            JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
            List<RedisURI> uris = addresses(jedis);
            for (RedisURI uri : uris) {
                ServerUris.withSentinels(uri).forEach(each -> each.setSsl(jedis.isUseSsl()));
                jedis.getClientConfiguration().getClientName().ifPresent(uri::setClientName);
            }
            CinnabarBuilder builder = Cinnabar.builder(uris);
            return jedis.isUseSsl() && bundle != null ? builder.tls(options(bundle)) : builder;
        }

        static boolean leadsTo(RedisConnectionFactory factory, String host, int port) {
            JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
            RedisURI first = addresses(jedis).get(0);
            return !jedis.isRedisClusterAware()
                    && !jedis.isUseSsl()
                    && host.equals(first.getHost())
                    && first.getPort() == port;
        }

        private static List<RedisURI> addresses(JedisConnectionFactory jedis) {
            RedisSentinelConfiguration sentinel = jedis.getSentinelConfiguration();
            RedisClusterConfiguration cluster = jedis.getClusterConfiguration();
            return ServerUris.of(
                    sentinel != null
                            ? sentinel
                            : cluster != null ? cluster : requireNonNull(jedis.getStandaloneConfiguration()));
        }

        private static SslOptions options(SslBundle bundle) {
            SslOptions.Builder options = SslOptions.builder()
                    .keyManager(bundle.getManagers().getKeyManagerFactory())
                    .trustManager(bundle.getManagers().getTrustManagerFactory());
            Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
            Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
            return options.build();
        }
    }
}
