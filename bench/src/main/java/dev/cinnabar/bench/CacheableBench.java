package dev.cinnabar.bench;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.internal.advice.SpringHooks;
import dev.cinnabar.toolkit.Cinnabar;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** A hit through {@code @Cacheable}, beside Spring's managers for Redis and for Caffeine alone. */
public final class CacheableBench {
    private CacheableBench() {}

    /** A mutable bean of six fields, which each hit has to copy. */
    public static class Customer implements Serializable {
        private static final long serialVersionUID = 1;

        public long id;
        public String name = "Ann Example";
        public String email = "ann@example.com";
        public boolean active = true;
        public BigDecimal balance = new BigDecimal("19.90");
        public LocalDate joined = LocalDate.of(2026, 3, 1);
    }

    /** The cached methods. */
    @EnableCaching
    public static class Names {
        @Cacheable("plain")
        public String plain(long id) {
            return "x".repeat(100);
        }

        @Cacheable("beans")
        public Customer bean(long id) {
            Customer customer = new Customer();
            customer.id = id;
            return customer;
        }

        @Cacheable(cacheNames = "keyed", key = "#id")
        public String keyed(long id) {
            return "x".repeat(100);
        }
    }

    public static void main(String[] args) {
        try (Arena arena = new Arena()) {
            Map<String, Names> contenders = new LinkedHashMap<>();
            contenders.put("Cinnabar", names(cinnabar(arena, 10_000), arena));
            contenders.put("Cinnabar without its local level", names(cinnabar(arena, 0), arena));
            contenders.put("RedisCacheManager", names(redis(arena), arena));
            CaffeineCacheManager caffeine = new CaffeineCacheManager();
            caffeine.setCacheSpecification("maximumSize=10000,expireAfterWrite=1h");
            contenders.put("CaffeineCacheManager", names(caffeine, arena));

            Race plain = new Race("A @Cacheable hit");
            Race keyed = new Race("A @Cacheable hit with a SpEL key");
            Race bean = new Race("A @Cacheable hit of a mutable bean");
            contenders.forEach((name, names) -> {
                for (long id = 0; id < 1000; id++) {
                    requireNonNull(names.plain(id % 500));
                    requireNonNull(names.keyed(id % 500));
                    requireNonNull(names.bean(id % 500));
                }
                plain.add(name, (thread, count) -> requireNonNull(names.plain((thread * 31L + count) % 500)));
                bean.add(name, (thread, count) -> requireNonNull(names.bean((thread * 31L + count) % 500)));
                keyed.add(name, (thread, count) -> requireNonNull(names.keyed((thread * 31L + count) % 500)));
            });
            plain.run();
            keyed.run();
            bean.run();
        }
    }

    private static CacheManager cinnabar(Arena arena, int localEntries) {
        Cinnabar client = arena.cinnabar();
        return new CinnabarCacheManager(
                client,
                name -> client.cache(name, Object.class)
                        .localMaximumSize(localEntries)
                        .build(),
                name -> null);
    }

    private static CacheManager redis(Arena arena) {
        var connections = new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(arena.uri()));
        connections.start();
        arena.onClose(connections::destroy);
        return RedisCacheManager.builder(connections)
                .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                        .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string())))
                .withCacheConfiguration("beans", RedisCacheConfiguration.defaultCacheConfig())
                .build();
    }

    private static Names names(CacheManager manager, Arena arena) {
        var context = new AnnotationConfigApplicationContext();
        context.registerBean(CacheManager.class, () -> manager);
        if (manager instanceof CinnabarCacheManager) {
            context.register(SpringHooks.class);
        }
        context.register(Names.class);
        context.refresh();
        arena.onClose(context::close);
        return context.getBean(Names.class);
    }
}
