package dev.cinnabar.shop.lab;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import io.lettuce.core.ClientOptions;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Each run starts a server of its own and really stops it, since the shop's Redis may be in use by others. */
class Outage implements Experiment {
    private static final int READS = 2000;
    private static final List<Long> HOT = Items.IDS.subList(0, 5);

    @Override
    public About about() {
        return new About(
                "outage",
                "Redis outage",
                String.format(Locale.ROOT, "Redis stops, and then come %,d reads of %d keys.", READS, HOT.size()));
    }

    @Override
    public Map<String, Long> unprotected(Run run) {
        // By default Lettuce would hold each read for a minute. This is the kinder case, where reads fail at once.
        var failFast = LettuceClientConfiguration.builder()
                .clientOptions(ClientOptions.builder().autoReconnect(false).build())
                .commandTimeout(Duration.ofSeconds(10))
                .build();
        try (CinnabarServer server = CinnabarServer.start()) {
            var connections = new LettuceConnectionFactory(
                    new RedisStandaloneConfiguration(server.host(), server.port()), failFast);
            connections.start();
            try {
                PlainCache cache = run.plainCache(new StringRedisTemplate(connections), Duration.ofMinutes(1));
                cache.warm(HOT);
                server.close();
                Crowd.call(READS, number -> cache.get(number % HOT.size()));
                return run.load();
            } finally {
                connections.destroy();
            }
        }
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        try (CinnabarServer server = CinnabarServer.start();
                Cinnabar cinnabar = Cinnabar.connect(server.uri())) {
            Cache<Long, String> cache = run.cache(cinnabar.cache("lab-outage", String.class));
            Run.warm(cache, HOT);
            server.close();
            // Until the client notices, the local level would answer everything, which would flatter it.
            long before = cache.stats().degradedReads();
            Crowd.await("the client notices the outage", () -> {
                cache.get(0L, Items::nameOf);
                return cache.stats().degradedReads() > before;
            });
            Crowd.call(READS, number -> cache.get(number % HOT.size(), run::query));
            return run.load();
        }
    }
}
