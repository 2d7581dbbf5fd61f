package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;

record Avalanche(Cinnabar cinnabar, StringRedisTemplate redis) implements Experiment {
    private static final Duration LIFETIME = Duration.ofMillis(2500);
    private static final Duration READING = LIFETIME.plusMillis(400);

    @Override
    public About about() {
        return new About("avalanche", "Avalanche", "200 keys that were cached together expire.");
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        PlainCache cache = run.plainCache(redis, LIFETIME);
        cache.warm(Run.ids());
        Crowd.callFor(READING, number -> cache.get(number % Run.ITEMS));
        return run.load();
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        Cache<Long, String> cache = run.cache(cinnabar.<Long, String>cache("lab-avalanche", String.class)
                .expireAfterWrite(LIFETIME)
                .jitter(0.4)
                .maxConcurrentLoads(8, Duration.ofSeconds(30)));
        Run.warm(cache, Run.ids());
        Crowd.callFor(READING, number -> cache.get(number % Run.ITEMS, run::query));
        return run.load();
    }
}
