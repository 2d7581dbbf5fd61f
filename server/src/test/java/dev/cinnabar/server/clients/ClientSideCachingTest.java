package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.support.caching.CacheAccessor;
import io.lettuce.core.support.caching.ClientSideCaching;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class ClientSideCachingTest extends OnBothServers {
    @Test
    void lettuceDropsWhatChangesOrExpires() {
        Map<String, String> local = new ConcurrentHashMap<>();
        var lettuce = closing(RedisClient.create(uri()));
        var frontend = closing(ClientSideCaching.enable(
                CacheAccessor.forMap(local), lettuce.connect(), TrackingArgs.Builder.enabled()));
        var writer = closing(new RespClient(port));
        writer.run("SET price 10");
        assertThat(frontend.get("price")).isEqualTo("10");
        assertThat(local).containsOnlyKeys("price");

        writer.run("SET price 11");
        eventually(local::isEmpty);
        assertThat(frontend.get("price")).isEqualTo("11");

        writer.run("PEXPIRE price 1");
        eventually(() -> frontend.get("price") == null);
    }
}
