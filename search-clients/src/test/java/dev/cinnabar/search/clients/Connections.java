package dev.cinnabar.search.clients;

import dev.cinnabar.server.CinnabarServer;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;

final class Connections {
    private Connections() {}

    /** Returns a client whose time limit a busy machine does not reach. */
    static RedisClient patient(CinnabarServer server) {
        return RedisClient.builder()
                .hostAndPort(server.host(), server.port())
                .clientConfig(
                        DefaultJedisClientConfig.builder().timeoutMillis(60_000).build())
                .build();
    }
}
