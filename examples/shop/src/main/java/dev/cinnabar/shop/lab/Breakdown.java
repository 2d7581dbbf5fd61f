package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;

/** A hot key expires. One reader loads it, and the others wait for that load. */
record Breakdown(Cinnabar cinnabar, StringRedisTemplate redis) implements Experiment {
    private static final Duration LIFETIME = Duration.ofSeconds(1);
    private static final Duration READING = LIFETIME.plusMillis(500);
    private static final long HOT = 1;

    @Override
    public About about() {
        return new About("breakdown", "Breakdown", "One hot key expires under " + Crowd.THREADS + " readers.");
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        PlainCache cache = run.plainCache(redis, LIFETIME);
        cache.warm(List.of(HOT));
        Crowd.callFor(READING, number -> cache.get(HOT));
        return run.load();
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        Cache<Long, String> cache = run.cache(
                cinnabar.<Long, String>cache("lab-breakdown", String.class).expireAfterWrite(LIFETIME));
        Run.warm(cache, List.of(HOT));
        Crowd.callFor(READING, number -> cache.get(HOT, run::query));
        return run.load();
    }
}
