package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.CacheCustomizer;
import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.toolkit.Cinnabar;
import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The cache manager, unless the application has its own or has chosen one of Spring Boot's with {@code spring.cache.type}. */
@AutoConfiguration(
        after = CinnabarAutoConfiguration.class,
        beforeName = {
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
        })
@ConditionalOnMissingBean(CacheManager.class)
@Conditional(CinnabarCacheAutoConfiguration.NoTypeChosen.class)
public final class CinnabarCacheAutoConfiguration {
    @Bean
    CacheFactory cinnabarCacheFactory(
            Cinnabar cinnabar,
            CinnabarProperties properties,
            ObjectProvider<CacheCustomizer> customizers,
            ConfigurableListableBeanFactory beans,
            Environment environment) {
        Duration springsLifetime = Binder.get(environment)
                .bind("spring.cache.redis.time-to-live", Duration.class)
                .orElse(null);
        return new CacheFactory(
                cinnabar,
                properties.cache(),
                new Expressions(beans),
                customizers.orderedStream().toList(),
                springsLifetime);
    }

    @Bean
    CinnabarCacheManager cacheManager(Cinnabar cinnabar, CacheFactory factory) {
        return new CinnabarCacheManager(cinnabar, factory::build, factory::typeOf);
    }

    static final class NoTypeChosen implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return context.getEnvironment().getProperty("spring.cache.type", "").isBlank();
        }
    }
}
