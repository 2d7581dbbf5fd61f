package dev.cinnabar.server.clients;

import static dev.cinnabar.server.clients.OnBothServers.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.csc.CacheConfig;

/** Jedis turns its client-side cache on only for a server that says it is Redis 7.4 or later. */
class JedisCacheTest extends ServerFixture {
    @Test
    void readsFromItsCacheUntilTheKeyChanges() {
        try (var jedis = RedisClient.builder()
                .hostAndPort(server.host(), server.port())
                .clientConfig(DefaultJedisClientConfig.builder().resp3().build())
                .cacheConfig(CacheConfig.builder().build())
                .build()) {
            expect("SET price 10");
            assertThat(jedis.get("price")).isEqualTo("10");
            assertThat(jedis.get("price")).isEqualTo("10");
            assertThat(jedis.getCache().getStats().getHitCount()).isEqualTo(1);

            expect("SET price 11");
            eventually(() -> jedis.get("price").equals("11"));
        }
    }
}
