package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Makes and warms up the listed caches. Test slices leave this out, since they lack the beans that it uses. */
@AutoConfiguration(after = CinnabarCacheAutoConfiguration.class)
public final class CinnabarCacheStartAutoConfiguration {
    /** By now the beans that a Bloom filter reads from exist. */
    @Bean
    @ConditionalOnBean(CacheFactory.class)
    SmartInitializingSingleton cinnabarCacheStart(
            CacheFactory factory, BatchAdvisor batches, ConfigurableListableBeanFactory beans) {
        return () -> factory.start(DeclaredCaches.findAll(beans), batches);
    }

    @Bean
    @ConditionalOnBean(CacheFactory.class)
    ApplicationRunner cinnabarCacheWarmUp(CacheFactory factory) {
        return arguments -> factory.warmUp();
    }

    /**
     * Fails the start if there are binlog mappings but our cache manager is not in use, since they would invalidate
     * nothing. With caching turned off, that does no harm.
     */
    @Bean
    SmartInitializingSingleton cinnabarMappingsNeedTheManager(
            ObjectProvider<CacheFactory> factory, CinnabarProperties properties, Environment environment) {
        return () -> {
            if (properties.binlog().enabled()
                    && !properties.binlog().mappings().isEmpty()
                    && factory.getIfAvailable() == null
                    && !"none".equalsIgnoreCase(environment.getProperty("spring.cache.type"))) {
                throw new Section("cinnabar.binlog")
                        .invalid(
                                "mappings",
                                properties.binlog().mappings(),
                                "They invalidate only the starter's own caches. Remove spring.cache.type or your"
                                        + " CacheManager bean, or set cinnabar.cache.beside-other-managers=true or"
                                        + " cinnabar.binlog.enabled=false");
            }
        };
    }
}
