package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.CacheCustomizer;
import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.advice.AdviceOrder;
import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codecs;
import java.util.Set;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.function.SingletonSupplier;

/** The cache manager, unless the application has its own or has chosen one of Spring Boot's with {@code spring.cache.type}. */
@AutoConfiguration(
        after = CinnabarAutoConfiguration.class,
        beforeName = {
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
        })
@Conditional({CinnabarCacheAutoConfiguration.NoTypeChosen.class, CinnabarCacheAutoConfiguration.AloneOrBeside.class})
public final class CinnabarCacheAutoConfiguration {
    @Bean
    CacheFactory cinnabarCacheFactory(
            Cinnabar cinnabar,
            CinnabarProperties properties,
            ObjectProvider<CacheCustomizer> customizers,
            ConfigurableListableBeanFactory beans,
            ConfigurableEnvironment environment,
            RedisConnectionFactory connections) {
        Set<String> packages = ApplicationPackages.of(beans);
        packages.addAll(properties.cache().allowedPackages());
        return new CacheFactory(
                cinnabar,
                properties,
                NamedCacheProperties.bind(environment, properties.cache().caches()),
                new SpringCacheSettings(connections, beans, environment),
                Codecs.exact(
                        requireNonNullElse(
                                beans.getBeanClassLoader(), getClass().getClassLoader()),
                        packages),
                new Expressions(beans),
                customizers.orderedStream().toList(),
                SingletonSupplier.of(() -> DeclaredCaches.namesIn(beans)));
    }

    @Bean({"cacheManager", "cinnabarCacheManager"})
    @ConditionalOnMissingBean(CacheManager.class)
    CinnabarCacheManager cacheManager(CacheFactory factory) {
        return factory.manager;
    }

    /** Beside the application's own manager, which may be named cacheManager, ours takes another name. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBean(CacheManager.class)
    static class Beside {
        @Bean
        CinnabarCacheManager cinnabarCacheManager(CacheFactory factory) {
            return factory.manager;
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static BatchAdvisor cinnabarBatchAdvisor(ConfigurableListableBeanFactory beans) {
        return new BatchAdvisor(beans, () -> beans.getBean(CacheFactory.class).manager);
    }

    @Bean
    static AdviceOrder cinnabarAdviceOrder() {
        return new AdviceOrder();
    }

    @Bean
    static DirectEvictions cinnabarDirectEvictions(ConfigurableListableBeanFactory beans) {
        return new DirectEvictions(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {
        @Bean
        CacheMeters cinnabarCacheMeters(ObjectProvider<CacheFactory> factory) {
            return new CacheMeters(factory);
        }
    }

    static final class AloneOrBeside extends AnyNestedCondition {
        AloneOrBeside() {
            super(ConfigurationPhase.REGISTER_BEAN);
        }

        @ConditionalOnMissingBean(CacheManager.class)
        static class Alone {}

        @ConditionalOnProperty(name = "cinnabar.cache.beside-other-managers", havingValue = "true")
        static class AskedFor {}
    }

    static final class NoTypeChosen implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return context.getEnvironment().getProperty("spring.cache.type", "").isBlank();
        }
    }
}
