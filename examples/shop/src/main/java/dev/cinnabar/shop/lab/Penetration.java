package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Ids that never existed miss every cache. A Bloom filter turns them away. */
record Penetration(Cinnabar cinnabar, StringRedisTemplate redis) implements Experiment {
    private static final int READS = 2000;

    @Override
    public About about() {
        return new About(
                "penetration", "Penetration", String.format(Locale.ROOT, "%,d reads of ids that do not exist.", READS));
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        PlainCache cache = run.plainCache(redis, Duration.ofMinutes(1));
        Crowd.call(READS, number -> cache.get(Items.COUNT + number));
        return run.load();
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        try (BloomFilter ids = cinnabar.bloomFilter("lab-items", Items.COUNT)
                .falsePositiveRate(0.01)
                .build()) {
            Cache<Long, String> cache = run.cache(cinnabar.<Long, String>cache("lab-penetration", String.class)
                    .bloomFilter(ids));
            // After the cache is emptied, which suspends its filter.
            if (!ids.rebuild(Items.IDS::stream)) {
                throw new IllegalStateException("The filter could not be rebuilt, and would let every id through");
            }
            Crowd.call(READS, number -> cache.get(Items.COUNT + number, run::query));
            return run.load();
        }
    }
}
