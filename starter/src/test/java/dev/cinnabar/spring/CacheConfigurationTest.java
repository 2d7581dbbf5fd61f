package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Settings have their effect or fail the start, whether they are Spring's or the starter's. */
class CacheConfigurationTest {
    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "nobody");
    private static CinnabarServer server;
    private static ConfigurableApplicationContext app;
    private static Words words;

    static class Words {
        @Cacheable(cacheNames = "words", key = "#id")
        String word(int id, Supplier<String> loader) {
            return loader.get();
        }

        @Cacheable(cacheNames = "fresh", key = "#id")
        String fresh(int id, Supplier<String> loader) {
            return loader.get();
        }

        @Cacheable(cacheNames = "fresh", key = "#tenant.get()")
        String ofTenant(Supplier<String> tenant, Supplier<String> loader) {
            return loader.get();
        }
    }

    static class Customizers {
        @Bean
        RedisCacheManagerBuilderCustomizer customizer() {
            RedisCacheConfiguration usual = RedisCacheConfiguration.defaultCacheConfig();
            return builder -> builder.withCacheConfiguration("long", usual.entryTtl(Duration.ofHours(9)))
                    .withCacheConfiguration("tenants", usual.computePrefixWith(name -> TENANT.get() + ":" + name))
                    .withCacheConfiguration(
                            "json",
                            usual.serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.json())));
        }
    }

    static class NoPrefix {
        @Bean
        RedisCacheConfiguration configuration() {
            return RedisCacheConfiguration.defaultCacheConfig().disableKeyPrefix();
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        app = Apps.start(
                server.port(),
                List.of(Words.class, Customizers.class),
                "spring.cache.cache-names=listed",
                "spring.cache.redis.key-prefix=shop:",
                "spring.cache.redis.cache-null-values=false",
                "cinnabar.cache.caches.fresh.refresh-after-write=1ms",
                "cinnabar.cache.caches.fresh.load-lease=5m",
                "cinnabar.cache.caches.user:info.expire-after-write=2h",
                "cinnabar.cache.caches.user_info.expire-after-write=4h",
                "cinnabar.cache.caches.userInfo.expire-after-write=6h");
        words = app.getBean(Words.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        server.close();
    }

    private static String entry(String cache, String key) {
        app.getBean(CacheManager.class).getCache(cache).put(key, "tea");
        return app.getBean(StringRedisTemplate.class)
                .keys("*" + cache + "|*:e:" + key)
                .iterator()
                .next();
    }

    @ParameterizedTest
    @CsvSource({"long,9", "user:info,2", "user_info,4", "userInfo,6"})
    void eachCacheHasItsOwnLifetime(String cache, long hours) {
        assertThat(app.getBean(StringRedisTemplate.class).getExpire(entry(cache, "lifetime")))
                .isBetween(hours * 3000, hours * 3600);
    }

    @Test
    void applicationsWithDifferentPrefixesAreApartAndKeepTheirClient() {
        words.word(1, () -> "shop's");
        try (var other = Apps.start(server.port(), List.of(Words.class), "spring.cache.redis.key-prefix=blog:")) {
            assertThat(other.getBean(Words.class).word(1, () -> "blog's")).isEqualTo("blog's");
            other.getBean(CacheManager.class).getCache("words").clear();
            assertThat(other.getBean(RedisConnectionFactory.class)).isInstanceOf(LettuceConnectionFactory.class);
        }
        assertThat(words.word(1, () -> "loaded again")).isEqualTo("shop's");
    }

    @Test
    void aPrefixMayDependOnTheCaller() {
        var cache = app.getBean(CacheManager.class).getCache("tenants");
        cache.put(1, "nobody's");
        TENANT.set("ann");
        assertThat(cache.get(1)).isNull();
        TENANT.remove();
        assertThat(cache.get(1).get()).isEqualTo("nobody's");
    }

    @Test
    void aChosenSerializerStoresTheValues() {
        assertThat(app.getBean(StringRedisTemplate.class).opsForValue().get(entry("json", "key")))
                .endsWith("\"tea\"");
    }

    @Test
    void nullsNamesAndMetersAreAsSpringBootHasThem() {
        var meters = new SimpleMeterRegistry();
        app.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
        words.word(2, () -> null);
        assertThat(words.word(2, () -> "loaded again")).isEqualTo("loaded again");
        assertThat(app.getBean(CacheManager.class).getCacheNames()).contains("listed");
        app.getBean(CacheManager.class).getCache("listed").get(1);
        assertThat(meters.get("cache.gets")
                        .tags("cache", "listed", "result", "miss")
                        .functionCounter()
                        .count())
                .isOne();
    }

    @Test
    void nobodyWaitsForARefreshWhichKeepsTheLocale() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        AtomicInteger refreshes = new AtomicInteger();
        Supplier<String> loader = () -> {
            refreshes.incrementAndGet();
            return slow.join() + LocaleContextHolder.getLocale();
        };
        words.fresh(1, () -> "old");
        await().atMost(PATIENCE).until(() -> {
            LocaleContextHolder.setLocale(Locale.ITALIAN);
            assertThat(words.fresh(1, loader)).isEqualTo("old");
            return refreshes.get() > 0;
        });
        assertThat(refreshes).hasValue(1);
        slow.complete("new ");
        await().atMost(PATIENCE).until(() -> words.fresh(1, loader).equals("new it"));
    }

    @Test
    void aKeyThatDependsOnTheThreadIsRefreshedByACaller() {
        AtomicInteger loads = new AtomicInteger();
        await().atMost(PATIENCE).until(() -> {
            TENANT.set("ann");
            assertThat(words.ofTenant(TENANT::get, () -> TENANT.get() + loads.incrementAndGet()))
                    .startsWith("ann");
            return loads.get() > 2;
        });
        assertThat(app.getBean(CacheManager.class).getCache("fresh").get("nobody"))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spring.cache.redis.use-key-prefix=false                           | cinnabar.key-prefix
            spring.cache.caffeine.spec=maximumSize=5                          | cinnabar.cache.defaults
            spring.cache.type=redis cinnabar.binlog.mappings[0].table=people  | Remove spring.cache.type
            """)
    void aSettingWithoutEffectFailsTheStart(String properties, String replacement) {
        assertThatThrownBy(() -> Apps.start(server.port(), List.of(OtherManager.class), properties.split(" ", -1))
                        .close())
                .hasStackTraceContaining(replacement);
    }

    @ImportAutoConfiguration(CacheAutoConfiguration.class)
    static class OtherManager {}

    @Test
    void aBeanWithoutEffectFailsTheStart() {
        assertThatThrownBy(
                        () -> Apps.start(server.port(), List.of(NoPrefix.class)).close())
                .hasStackTraceContaining("cinnabar.key-prefix");
    }

    @Test
    void metersCountAllTenantsAndGoWithTheApplication() {
        var meters = new SimpleMeterRegistry();
        try (var other = Apps.start(server.port(), List.of(Customizers.class))) {
            other.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
            for (String tenant : List.of("bob", "cy")) {
                TENANT.set(tenant);
                other.getBean(CacheManager.class).getCache("tenants").put(2, tenant);
            }
            TENANT.remove();
            assertThat(meters.get("cache.puts")
                            .tag("cache", "tenants")
                            .functionCounter()
                            .count())
                    .isEqualTo(2);
        }
        assertThat(meters.getMeters())
                .noneMatch(meter -> meter.getId().getName().contains("cache"));
    }
}
