package dev.cinnabar.spring.autoconfigure;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The types that Spring Boot 4 renamed. Their properties kept their names, so they are read as JavaBeans. */
final class BootVersions {
    static final String REDIS_3 = "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration";
    static final String REDIS_4 = "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";
    static final Set<String> REDIS_PROPERTIES = Set.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisProperties",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisProperties");
    private static final List<String> CONNECTION_DETAILS = List.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

    private BootVersions() {}

    /** The names of the connection-details beans. */
    static List<String> connectionDetails(ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        return CONNECTION_DETAILS.stream()
                .filter(name -> ClassUtils.isPresent(name, loader))
                .flatMap(name ->
                        Stream.of(beans.getBeanNamesForType(ClassUtils.resolveClassName(name, loader), true, false)))
                .toList();
    }

    static @Nullable SslBundle sslBundle(ConfigurableListableBeanFactory beans) {
        for (String name : connectionDetails(beans)) {
            BeanWrapper details = new BeanWrapperImpl(beans.getBean(name));
            for (String path :
                    List.of("sslBundle", "sentinel.sslBundle", "cluster.sslBundle", "standalone.sslBundle")) {
                if (details.isReadableProperty(path) && details.getPropertyValue(path) instanceof SslBundle bundle) {
                    return bundle;
                }
            }
        }
        // Before Spring Boot 3.5, only the property names it.
        String name = beans.getBean(Environment.class).getProperty("spring.data.redis.ssl.bundle", "");
        return name.isBlank() ? null : beans.getBean(SslBundles.class).getBundle(name);
    }
}
