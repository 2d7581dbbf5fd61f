package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.session.FindByIndexNameSessionRepository;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisIndexedHttpSession;
import org.springframework.session.events.SessionExpiredEvent;

class SpringTest extends OnBothServers {
    @Configuration
    @EnableRedisIndexedHttpSession
    static class SessionConfiguration {}

    /** Spring fails to start if subscribing takes two seconds. */
    private static final class PatientSubscriptions implements BeanPostProcessor {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof RedisMessageListenerContainer container) {
                container.setMaxSubscriptionRegistrationWaitingTime(60_000);
            }
            return bean;
        }
    }

    @Test
    void indexedSessionsAreFoundByUserAndAnnounceTheirExpiry() {
        var expired = new ConcurrentLinkedQueue<String>();
        var context = closing(new AnnotationConfigApplicationContext());
        context.registerBean(LettuceConnectionFactory.class, () -> new LettuceConnectionFactory("127.0.0.1", port));
        context.register(SessionConfiguration.class);
        context.getBeanFactory().addBeanPostProcessor(new PatientSubscriptions());
        context.addApplicationListener(new ApplicationListener<SessionExpiredEvent>() {
            @Override
            public void onApplicationEvent(SessionExpiredEvent event) {
                expired.add(event.getSessionId());
            }
        });
        context.refresh();
        var sessions = context.getBean(RedisIndexedSessionRepository.class);

        var session = sessions.createSession();
        session.setAttribute(FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME, "buyer");
        sessions.save(session);
        assertThat(sessions.findByPrincipalName("buyer")).containsOnlyKeys(session.getId());
        session.setMaxInactiveInterval(Duration.ofSeconds(1));
        sessions.save(session);

        eventually(() -> expired.contains(session.getId()));
        assertThat(sessions.findByPrincipalName("buyer")).isEmpty();
    }

    @Test
    void theCacheManagerLoadsOnceAndClears() {
        var factory = new LettuceConnectionFactory("127.0.0.1", port);
        factory.start();
        closing(factory::destroy);
        var cache = RedisCacheManager.builder(factory)
                .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofHours(1)))
                .build()
                .getCache("products");

        assertThat(cache.get(7, () -> "tea")).isEqualTo("tea");
        eventually(() -> cache.get(7) != null);
        assertThat(cache.get(7, () -> "coffee")).isEqualTo("tea");
        assertThat(closing(new RespClient(port)).call("TTL", "products::7").number())
                .isBetween(3400L, 3600L);
        cache.invalidate();
        assertThat(cache.get(7)).isNull();
    }
}
