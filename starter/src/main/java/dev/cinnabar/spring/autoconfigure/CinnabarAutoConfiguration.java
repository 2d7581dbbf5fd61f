package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.CinnabarCustomizer;
import dev.cinnabar.spring.TypedRedis;
import dev.cinnabar.spring.internal.advice.EffectHooks;
import dev.cinnabar.spring.internal.advice.GuardAdvisor;
import dev.cinnabar.spring.internal.advice.GuardedHandlers;
import dev.cinnabar.spring.internal.advice.ResponseReplay;
import dev.cinnabar.spring.internal.advice.SpringHooks;
import dev.cinnabar.spring.internal.background.AnnotatedBeans;
import dev.cinnabar.spring.internal.background.Listeners;
import dev.cinnabar.spring.internal.background.ScheduledJobs;
import dev.cinnabar.spring.internal.outbox.TransactionalSends;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarBuilder;
import dev.cinnabar.toolkit.CinnabarMetrics;
import dev.cinnabar.toolkit.CinnabarObservations;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.idempotent.Idempotency;
import dev.cinnabar.toolkit.limit.RateLimiters;
import dev.cinnabar.toolkit.lock.Locks;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;

/** The client, its recipes and the annotations. An application's own bean of a type takes the place of the one here. */
@AutoConfiguration(afterName = {BootVersions.REDIS_3, BootVersions.REDIS_4})
@EnableConfigurationProperties(CinnabarProperties.class)
@Import(CinnabarAutoConfiguration.Proxies.class)
public final class CinnabarAutoConfiguration {
    @Bean
    static EmbeddedServer cinnabarEmbeddedServer(ConfigurableEnvironment environment) {
        return new EmbeddedServer(environment);
    }

    @Bean
    static SpringHooks cinnabarSpringHooks() {
        return new SpringHooks();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardAdvisor cinnabarGuardAdvisor(ConfigurableListableBeanFactory beans) {
        return new GuardAdvisor(beans);
    }

    @Bean
    static AnnotatedBeans cinnabarAnnotatedBeans(ConfigurableListableBeanFactory beans) {
        return new AnnotatedBeans(beans);
    }

    @Bean
    static LettuceServers cinnabarLettuceServers() {
        return new LettuceServers();
    }

    @Bean
    static EffectHooks cinnabarEffectHooks() {
        return new EffectHooks();
    }

    @Bean
    static TransactionalSends.Installer cinnabarTransactionalSends() {
        return new TransactionalSends.Installer();
    }

    @Bean
    Listeners cinnabarListeners(
            ApplicationContext context, ConfigurableListableBeanFactory beans, AnnotatedBeans annotated) {
        return new Listeners(context, beans, annotated);
    }

    @Bean
    ScheduledJobs cinnabarScheduledJobs(AnnotatedBeans annotated) {
        return new ScheduledJobs(annotated);
    }

    @Bean
    @ConditionalOnMissingBean
    Codecs cinnabarCodecs() {
        return Codecs.json(
                builder -> {}); // Its own mapper, which keeps the application's classes no longer than it lives.
    }

    @Bean
    @ConditionalOnMissingBean
    Cinnabar cinnabar(
            RedisConnectionFactory factory,
            CinnabarProperties properties,
            Codecs codecs,
            ObjectProvider<CinnabarCustomizer> customizers,
            ConfigurableListableBeanFactory beans) {
        CinnabarBuilder builder = Connections.builder(factory, beans)
                .codecs(codecs)
                .startWhileDown(properties.startWhileDown())
                .readFromReplicas(properties.readFromReplicas())
                .allowEviction(properties.allowEviction());
        Section section = new Section("cinnabar");
        section.apply("key-prefix", properties.keyPrefix(), builder::keyPrefix);
        section.apply("timeout", properties.timeout(), builder::timeout);
        section.apply("connect-timeout", properties.connectTimeout(), builder::connectTimeout);
        section.apply("heartbeat", properties.heartbeat(), builder::heartbeat);
        section.apply("max-pending-calls", properties.maxPendingCalls(), builder::maxPendingCalls);
        String cacheUrl = properties.cache().url();
        if (cacheUrl != null
                && !cacheUrl.isBlank()
                && !Boolean.TRUE.equals(properties.embedded().enabled())) {
            section.apply("cache.url", "(hidden)", unused -> builder.cachesOn(cacheUrl.strip()));
        }
        customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
        return builder.connect();
    }

    /**
     * This bean and the next are lazy because they refuse a server with an allkeys eviction policy. An application that
     * only caches may use such a server, and must still start.
     */
    @Bean
    @Lazy
    @ConditionalOnMissingBean
    Locks cinnabarLocks(Cinnabar cinnabar) {
        return cinnabar.locks();
    }

    @Bean
    @Lazy
    @ConditionalOnMissingBean
    Idempotency cinnabarIdempotency(Cinnabar cinnabar) {
        return cinnabar.idempotency();
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimiters cinnabarRateLimiters(Cinnabar cinnabar) {
        return cinnabar.rateLimiters();
    }

    @Bean
    @ConditionalOnMissingBean
    TypedRedis typedRedis(RedisConnectionFactory factory, Codecs codecs) {
        return new TypedRedis(factory, codecs);
    }

    @Bean
    @ConditionalOnSwitch("cinnabar.template.enabled")
    @ConditionalOnMissingBean(name = "jsonRedisTemplate")
    RedisTemplate<String, Object> jsonRedisTemplate(TypedRedis redis) {
        return redis.template(Object.class);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication
    static class Web {
        @Bean
        @ConditionalOnMissingBean(name = "cinnabarHttpErrors")
        HttpErrors cinnabarHttpErrors() {
            return new HttpErrors();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    static class Mvc {
        @Bean
        ResponseReplay cinnabarResponseReplay(GuardAdvisor guards) {
            return new ResponseReplay(guards);
        }

        @Bean
        ResponseReplay.Errors cinnabarResponseErrors() {
            return new ResponseReplay.Errors();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {
        @Bean
        @ConditionalOnMissingBean
        ServerWebExchangeContextFilter cinnabarExchangeContextFilter() {
            return new ServerWebExchangeContextFilter();
        }

        @Bean
        GuardedHandlers cinnabarGuardedHandlers(ConfigurableListableBeanFactory beans) {
            return new GuardedHandlers(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Metrics {
        @Bean
        @ConditionalOnMissingBean
        CinnabarMetrics cinnabarMetrics(Cinnabar cinnabar) {
            return new CinnabarMetrics(cinnabar);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnProperty(name = "management.observations.enable.cinnabar", matchIfMissing = true)
    static class Observations {
        /** The registry is asked for late, as its handlers may need the client, but before the listeners start. */
        @Bean
        @Lazy(false)
        SmartInitializingSingleton cinnabarObservations(
                ObjectProvider<Cinnabar> cinnabar, ObjectProvider<ObservationRegistry> registries) {
            return () ->
                    registries.ifUnique(registry -> new CinnabarObservations(cinnabar.getObject()).bindTo(registry));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnProperty(name = "management.health.cinnabar.enabled", matchIfMissing = true)
    static class HealthOnBoot3 {
        @Bean
        @ConditionalOnMissingBean(name = "cinnabarHealthIndicator")
        org.springframework.boot.actuate.health.HealthIndicator cinnabarHealthIndicator(Cinnabar cinnabar) {
            return () -> {
                Health health = cinnabar.health();
                return org.springframework.boot.actuate.health.Health.status(
                                health.status().name())
                        .withDetails(details(health))
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    @ConditionalOnProperty(name = "management.health.cinnabar.enabled", matchIfMissing = true)
    static class HealthOnBoot4 {
        @Bean
        @ConditionalOnMissingBean(name = "cinnabarHealthIndicator")
        org.springframework.boot.health.contributor.HealthIndicator cinnabarHealthIndicator(Cinnabar cinnabar) {
            return () -> {
                Health health = cinnabar.health();
                return org.springframework.boot.health.contributor.Health.status(
                                health.status().name())
                        .withDetails(details(health))
                        .build();
            };
        }
    }

    private static Map<String, Object> details(Health health) {
        return Map.of("mode", health.mode(), "problems", health.problems());
    }

    /** The annotations must work with {@code spring.aop.auto=false} too, as {@code @Transactional} does. */
    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
