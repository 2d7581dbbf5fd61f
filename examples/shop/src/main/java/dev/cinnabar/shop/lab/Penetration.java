package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;

record Penetration(Cinnabar cinnabar, StringRedisTemplate redis) implements Experiment {
    private static final int READS = 2000;

    @Override
    public About about() {
        return new About("penetration", "Penetration", "2,000 reads of ids that do not exist.");
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        PlainCache cache = run.plainCache(redis, Duration.ofMinutes(1));
        Crowd.call(READS, number -> cache.get(Run.ITEMS + number));
        return run.load();
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        try (BloomFilter ids = cinnabar.bloomFilter("lab-items", Run.ITEMS)
                .falsePositiveRate(0.01)
                .build()) {
            Cache<Long, String> cache = run.cache(cinnabar.<Long, String>cache("lab-penetration", String.class)
                    .bloomFilter(ids));
            ids.rebuild(() -> Run.ids().stream());
            Crowd.call(READS, number -> cache.get(Run.ITEMS + number, run::query));
            return run.load();
        }
    }
}
