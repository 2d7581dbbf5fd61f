package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The ways in which applications evict from RedisCacheManager, which is the control, evict from ours too. */
class EvictionStylesTest {
    private static final String PREFIX = "spring.cache.redis.key-prefix=shop:";
    private static CinnabarServer server;
    private static ConfigurableApplicationContext ours;
    private static ConfigurableApplicationContext control;

    record UserId(int number) {
        @Override
        public String toString() {
            return "user" + number;
        }
    }

    static class Users {
        @Cacheable(cacheNames = "users", key = "'id:' + #id")
        String name(int id, String loaded) {
            return loaded;
        }
    }

    @ImportAutoConfiguration(CacheAutoConfiguration.class)
    static class SpringsManager {}

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        ours = Apps.start(server.port(), List.of(Users.class), PREFIX);
        control = Apps.start(
                server.port(), List.of(Users.class, SpringsManager.class), PREFIX, "spring.cache.type=redis");
        assertThat(control.getBean(CacheManager.class)).isInstanceOf(RedisCacheManager.class);
    }

    @AfterAll
    static void stop() {
        ours.close();
        control.close();
        server.close();
    }

    private static Cache cache(ConfigurableApplicationContext app, String name) {
        return Objects.requireNonNull(app.getBean(CacheManager.class).getCache(name));
    }

    static Stream<Arguments> aliases() {
        return Stream.of(
                Arguments.of(1L, new Long[] {1L}),
                Arguments.of(2, List.of(2)),
                Arguments.of(List.of(3, 4), "3,4"),
                Arguments.of("5,6", new int[] {5, 6}),
                Arguments.of("user7", new UserId(7)),
                Arguments.of(SimpleKey.EMPTY, "SimpleKey []"),
                Arguments.of(new SimpleKey("a", 8), new SimpleKey("a", 8).toString()));
    }

    @ParameterizedTest
    @MethodSource("aliases")
    void aWriteReachesTheKeyWithTheSameText(Object cached, Object written) {
        for (var app : List.of(control, ours)) {
            Cache cache = cache(app, "aliases");
            assertThat(cache.get(cached, () -> "old")).isEqualTo("old");
            cache.evict(written);
            assertThat(cache.get(cached, () -> "evicted")).isEqualTo("evicted");
            cache.put(written, "put");
            assertThat(cache.get(cached, () -> "put")).isEqualTo("put");
        }
    }

    @Test
    void aListIsNotSeveralArgumentsButEvictsThem() {
        Cache cache = cache(ours, "lists");
        cache.get(new SimpleKey("a", "b"), () -> "two");
        assertThat(cache.get(List.of("a", "b"), () -> "one")).isEqualTo("one");
        cache.evict(List.of("a", "b"));
        assertThat(cache.get(new SimpleKey("a", "b"))).isNull();
    }

    static Stream<Consumer<StringRedisTemplate>> deletions() {
        return Stream.of(
                redis -> redis.delete("shop:users::id:1"),
                redis -> redis.unlink(List.of("別の\r\n$1", "shop:users::id:1")),
                redis -> redis.delete(redis.keys("shop:users::id:1")),
                redis -> redis.delete(redis.keys("shop:users::id:*")),
                redis -> {
                    try (var keys = redis.scan(
                            ScanOptions.scanOptions().match("shop:users::*").build())) {
                        keys.forEachRemaining(redis::delete);
                    }
                });
    }

    @ParameterizedTest
    @MethodSource("deletions")
    void deletingSpringsKeyEvicts(Consumer<StringRedisTemplate> deletion) {
        for (var app : List.of(control, ours)) {
            Users users = app.getBean(Users.class);
            cache(app, "users").clear();
            users.name(1, "old");
            app.getBean(StringRedisTemplate.class).delete(List.of("shop:users::id:11", "blog:users::id:1"));
            assertThat(users.name(1, "loaded again")).isEqualTo("old");
            deletion.accept(app.getBean(StringRedisTemplate.class));
            assertThat(users.name(1, "new")).isEqualTo("new");
        }
    }

    @Test
    void anInstanceEvictsFromACacheThatItHasNotUsed() {
        Users users = ours.getBean(Users.class);
        users.name(2, "old");
        try (var other =
                Apps.start(server.port(), List.of(Users.class), PREFIX, "spring.main.lazy-initialization=true")) {
            other.getBean(StringRedisTemplate.class).delete("shop:users::id:2");
        }
        await().atMost(PATIENCE).until(() -> users.name(2, "new").equals("new"));
    }
}
