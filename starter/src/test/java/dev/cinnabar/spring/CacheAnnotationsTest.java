package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Batches and lifetimes by annotation, in two applications. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CacheAnnotationsTest {
    private static final List<List<Long>> QUERIES = new CopyOnWriteArrayList<>();
    private static TwoApplications apps;
    private static Shop here;
    private static Shop there;

    @BeforeAll
    static void start() {
        apps = new TwoApplications(
                List.of(Shop.class, SpringsLifetimes.class),
                "cinnabar.cache.caches.hot.never-expire=true",
                "cinnabar.cache.caches.visits.expire-after-access=2h",
                "cinnabar.cache.caches.offers.lifetime-expression=T(java.time.Duration).ofHours(#key)");
        here = apps.first.getBean(Shop.class);
        there = apps.second.getBean(Shop.class);
    }

    @AfterAll
    static void stop() {
        apps.close();
    }

    record Product(long id, String source) {}

    record Token(Instant expiresAt) {}

    record Pass(String holder, Duration life) {}

    static class Shop {
        @Cacheable("products")
        Optional<Product> find(long id) {
            return Optional.of(new Product(id, "one"));
        }

        @CacheEvict("products")
        void change(long id) {}

        @CacheableBatch(value = "products", id = "#result.id")
        List<Product> findAll(List<Long> ids) {
            return query(ids);
        }

        @CacheableBatch(value = "products", key = "#id")
        Map<Long, Product> findAll(Set<Long> ids, Callable<Map<Long, Product>> query) throws Exception {
            return query.call();
        }

        @CacheableBatch(value = "products", id = "#result.id")
        Flux<Product> stream(List<Long> ids) {
            return Flux.fromIterable(query(ids));
        }

        @CacheableBatch(value = "products", id = "#result.id")
        CompletableFuture<List<Product>> later(List<Long> ids) {
            return completedFuture(query(ids));
        }

        @CachePut(cacheNames = "tokens", key = "'own'")
        @CacheLifetime(expression = "#result.expiresAt")
        Token token(Duration life) {
            return new Token(Instant.now().plus(life));
        }

        @Cacheable(cacheNames = "passes", key = "#id")
        @CacheLifetime(expression = "#result.life")
        Pass pass(int id, String holder, Duration life) {
            return new Pass(holder, life);
        }

        @Cacheable("short")
        @CacheLifetime("3h")
        String word(int id) {
            return "tea";
        }

        private static List<Product> query(List<Long> ids) {
            QUERIES.add(ids);
            return ids.stream()
                    .filter(id -> id > 0)
                    .sorted()
                    .map(id -> new Product(id, "batch"))
                    .toList();
        }
    }

    static class SpringsLifetimes {
        @Bean
        RedisCacheManagerBuilderCustomizer customizer() {
            RedisCacheConfiguration usual = RedisCacheConfiguration.defaultCacheConfig();
            return builder -> builder.withCacheConfiguration(
                            "idle", usual.entryTtl(Duration.ofHours(4)).enableTimeToIdle())
                    .withCacheConfiguration(
                            "function",
                            usual.entryTtl((key, value) ->
                                    Duration.ofHours(value.toString().length())));
        }
    }

    static class Misspelt {
        @Cacheable("words")
        @CacheLifetime(expression = "#reslt")
        void word() {}
    }

    static class WithoutId {
        @CacheableBatch("words")
        List<String> words(List<Long> ids) {
            return List.of();
        }
    }

    @AfterEach
    void forgetQueries() {
        QUERIES.clear();
    }

    private static String entryOf(String cache) {
        Set<String> keys = apps.second.getBean(StringRedisTemplate.class).keys("*cache:{" + cache + "|*:e:*");
        assertThat(keys).hasSize(1);
        return keys.iterator().next();
    }

    private static double hoursLeft(String cache) {
        return apps.second.getBean(StringRedisTemplate.class).getExpire(entryOf(cache)) / 3600.0;
    }

    @Test
    void aBatchLoadsOnlyTheMissingIdsAndSharesEntriesWithTheMethodForOne() {
        there.find(2);
        assertThat(here.findAll(List.of(3L, 2L, -1L, 1L, 3L)))
                .containsExactly(new Product(3, "batch"), new Product(2, "one"), new Product(1, "batch"));
        assertThat(there.find(3)).hasValue(new Product(3, "batch"));
        assertThat(there.find(-1)).isEmpty();
        there.change(1);
        assertThat(there.findAll(List.of(1L, 2L, 3L))).hasSize(3);
        assertThat(QUERIES).containsExactly(List.of(3L, -1L, 1L), List.of(1L));
    }

    @Test
    void anAsynchronousBatchAlsoLoadsAThousandIdsAtATime() {
        List<Long> ids = LongStream.range(10_000, 11_001).boxed().toList();
        assertThat(here.stream(ids).map(Product::id).collectList().block()).isEqualTo(ids);
        assertThat(there.later(ids).join()).hasSameSizeAs(ids);
        assertThat(QUERIES).extracting(List::size).containsExactly(1000, 1);
    }

    @Test
    void aBatchThatFailsOrIsOvertakenCachesNothingWrong() throws Exception {
        IOException failure = new IOException("The database is down");
        assertThatThrownBy(() -> here.findAll(Set.of(11L, 12L), () -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThatThrownBy(() -> here.findAll(Set.of(11L), () -> Map.of(99L, new Product(99, "other"))))
                .hasMessageContaining("99");
        here.findAll(Set.of(11L, 12L), () -> {
            there.change(11);
            return Map.of(11L, new Product(11, "old"), 12L, new Product(12, "kept"));
        });
        assertThat(there.findAll(List.of(11L, 12L))).extracting(Product::source).containsExactly("batch", "kept");
    }

    @Test
    void aBatchIsAnsweredWhileRedisIsAwayAndItsEvictionsArriveAfterwards() {
        try (TwoApplications pair = new TwoApplications(List.of(Shop.class))) {
            Shop cutOff = pair.first.getBean(Shop.class);
            Shop other = pair.second.getBean(Shop.class);
            other.find(1);
            other.find(2);
            pair.whileFirstIsCutOff(() -> {
                cutOff.change(1);
                assertThat(cutOff.findAll(List.of(3L, 1L, 2L)))
                        .extracting(Product::id)
                        .containsExactly(3L, 1L, 2L);
                assertThat(QUERIES).containsExactly(List.of(3L, 1L, 2L));
            });
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(other.findAll(List.of(1L, 2L)))
                            .extracting(Product::source)
                            .containsExactly("batch", "one"));
            assertThat(QUERIES).containsExactly(List.of(3L, 1L, 2L), List.of(1L));
        }
    }

    @Test
    void aLifetimeHoldsWhenTheReplyToItsWriteIsLost() {
        apps.proxy.cutAfterRequest("lost-reply");
        assertThat(here.pass(1, "lost-reply", Duration.ofHours(5)).holder()).isEqualTo("lost-reply");
        assertThat(there.pass(1, "again", Duration.ofHours(9)).holder()).isEqualTo("lost-reply");
        assertThat(hoursLeft("passes")).isBetween(4.9, 5.0);
        Metrics metrics = apps.first.getBean(Cinnabar.class).internal().metrics();
        assertThat(metrics.counter("connections.lost").sum()).isPositive();
    }

    @Test
    void aLifetimeEndsOnAnInstanceThatHearsNoNotices() {
        // Nothing else would end the local entry in time: neither the level's own limit nor noticing the silence.
        try (TwoApplications pair = new TwoApplications(
                List.of(Shop.class), "cinnabar.timeout=10m", "cinnabar.cache.defaults.local-expire-after-write=1h")) {
            Shop deaf = pair.first.getBean(Shop.class);
            Shop other = pair.second.getBean(Shop.class);
            deaf.pass(0, "subscribes", Duration.ofHours(1));
            pair.proxy.blackHole(FaultProxy.Traffic.SUBSCRIPTIONS);
            deaf.pass(1, "ann", Duration.ofMillis(300));
            await().atMost(PATIENCE)
                    .until(() ->
                            other.pass(1, "bob", Duration.ofHours(1)).holder().equals("bob"));
            await().atMost(PATIENCE)
                    .until(() ->
                            deaf.pass(1, "cy", Duration.ofHours(1)).holder().equals("bob"));
        }
    }

    @Test
    void aBatchMayReturnAFutureOrAPublisher() {
        there.find(21);
        assertThat(here.later(List.of(22L, 21L)).join())
                .extracting(Product::source)
                .containsExactly("batch", "one");
        assertThat(there.stream(List.of(23L, 22L, -21L))
                        .subscribeOn(Schedulers.parallel())
                        .toIterable())
                .extracting(Product::id)
                .containsExactly(23L, 22L);
        assertThat(here.find(23)).hasValue(new Product(23, "batch"));
        assertThat(QUERIES).containsExactly(List.of(22L), List.of(23L, -21L));
    }

    @Test
    void aMethodGivesItsEntriesTheirLifetime() {
        here.word(1);
        assertThat(hoursLeft("short")).isBetween(2.6, 3.0);
        here.token(Duration.ofHours(5));
        assertThat(hoursLeft("tokens")).isBetween(4.9, 5.0);
        there.token(Duration.ofHours(-1));
        assertThat(apps.second.getBean(CacheManager.class).getCache("tokens").get("own"))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({"hot, 70000, 90000", "visits, 1.9, 2", "offers, 6.9, 7", "idle, 3.9, 4", "function, 2.9, 3"})
    void aLifetimeComesFromPropertiesOrSpringsConfiguration(String cache, double leastHours, double mostHours) {
        apps.first.getBean(CacheManager.class).getCache(cache).put(7, "tea");
        if (cache.equals("idle") || cache.equals("visits")) {
            apps.second.getBean(StringRedisTemplate.class).expire(entryOf(cache), Duration.ofMinutes(30));
        }
        assertThat(apps.second.getBean(CacheManager.class).getCache(cache).get(7, String.class))
                .isEqualTo("tea");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(hoursLeft(cache)).isBetween(leastHours, mostHours));
    }

    @Test
    void aWrongAttributeOrPropertyFailsTheStartAndIsNamed() {
        assertThatThrownBy(() ->
                        Apps.start(apps.server.port(), List.of(Misspelt.class)).close())
                .hasMessageContainingAll("@CacheLifetime", "Misspelt.word", "#reslt");
        assertThatThrownBy(() ->
                        Apps.start(apps.server.port(), List.of(WithoutId.class)).close())
                .hasMessageContainingAll("@CacheableBatch", "WithoutId.words", "give id");
        assertThatThrownBy(() -> Apps.start(
                                apps.server.port(), List.of(), "cinnabar.cache.caches.x.expire-after-access=0s")
                        .close())
                .hasStackTraceContaining("cinnabar.cache.caches.x.expire-after-access");
    }
}
