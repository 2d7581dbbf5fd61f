package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Many keys expire at once. Jitter spreads their ends, and a bound on loads caps what is left. */
record Avalanche(Cinnabar cinnabar, StringRedisTemplate redis) implements Experiment {
    private static final Duration LIFETIME = Duration.ofMillis(2500);
    private static final Duration READING = LIFETIME.plusMillis(400);

    @Override
    public About about() {
        return new About("avalanche", "Avalanche", Items.COUNT + " keys that were cached together expire.");
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        PlainCache cache = run.plainCache(redis, LIFETIME);
        cache.warm(Items.IDS);
        Crowd.callFor(READING, number -> cache.get(number % Items.COUNT));
        return run.load();
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        Cache<Long, String> cache = run.cache(cinnabar.<Long, String>cache("lab-avalanche", String.class)
                .expireAfterWrite(LIFETIME)
                .jitter(0.4)
                .maxConcurrentLoads(8, Duration.ofSeconds(30)));
        Run.warm(cache, Items.IDS);
        Crowd.callFor(READING, number -> cache.get(number % Items.COUNT, run::query));
        return run.load();
    }
}
