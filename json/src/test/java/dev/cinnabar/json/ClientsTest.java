package dev.cinnabar.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.DocExamples;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.json.JsonPath;
import io.lettuce.core.json.JsonType;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.Redisson;
import org.redisson.api.RJsonBucket;
import org.redisson.api.RedissonClient;
import org.redisson.codec.Jackson3Codec;
import org.redisson.config.Config;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.json.Path2;

class ClientsTest {
    public record Cart(String owner, int total, List<String> items) {}

    @Test
    void jedisRunsTheExampleOfTheDocs() throws IOException {
        try (CinnabarServer server = CinnabarServer.start();
                RedisClient redis = RedisClient.create(server.uri())) {
            redis.jsonSet("cart:7", """
                    {"total": 12, "items": [{"sku": "tea", "price": 12}]}""");
            redis.jsonArrAppend("cart:7", Path2.of("$.items"), """
                    {"sku": "cup", "price": 4.5}""");
            redis.jsonNumIncrBy("cart:7", Path2.of("$.total"), 4.5);
            Object cheap = redis.jsonGet("cart:7", Path2.of("$.items[?(@.price < 10)].sku")); // ["cup"]

            assertThat(cheap).hasToString("[\"cup\"]");
            assertThat(redis.jsonGet("cart:7", Path2.of("$.total"))).hasToString("[16.5]");
            assertThat(redis.jsonType("cart:7", Path2.of("$.*"))).containsExactly(float.class, List.class);
        }
        DocExamples.assertAllIn(Path.of("../docs/server/json.md"), Path.of("src/test/java"));
    }

    @ParameterizedTest
    @EnumSource(ProtocolVersion.class)
    void lettuce(ProtocolVersion protocol) {
        try (CinnabarServer server = CinnabarServer.start();
                var client = io.lettuce.core.RedisClient.create(server.uri())) {
            client.setOptions(ClientOptions.builder().protocolVersion(protocol).build());
            var redis = client.connect().sync();
            redis.jsonSet("cart", JsonPath.ROOT_PATH, "{\"owner\":\"Zoë\",\"total\":1,\"items\":[]}");
            assertThat(redis.jsonArrappend("cart", JsonPath.of("$.items"), "\"tea\"", "\"cup\""))
                    .containsExactly(2L);
            assertThat(redis.jsonArrpopRaw("cart", JsonPath.of("$.items"))).containsExactly("\"cup\"");
            assertThat(redis.jsonType("cart", JsonPath.of("$.owner"))).containsExactly(JsonType.STRING);
            assertThat(redis.jsonNumincrby("cart", JsonPath.of("$.total"), 2)
                            .get(0)
                            .intValue())
                    .isEqualTo(3);
            assertThat(redis.jsonGetRaw("cart")).containsExactly("{\"owner\":\"Zoë\",\"total\":3,\"items\":[\"tea\"]}");
        }
    }

    @Test
    void redissonsJsonBucket() {
        try (CinnabarServer server = CinnabarServer.start()) {
            Config config = new Config().setNettyThreads(2);
            config.useSingleServer().setAddress(server.uri()).setConnectionMinimumIdleSize(1);
            RedissonClient redisson = Redisson.create(config);
            try {
                RJsonBucket<Cart> bucket = redisson.getJsonBucket("cart", new Jackson3Codec<>(Cart.class));
                Cart empty = new Cart("Zoë", 0, List.of());
                assertThat(bucket.setIfAbsent(empty)).isTrue();
                assertThat(bucket.compareAndSet("total", 0, 1)).isTrue();
                assertThat(bucket.arrayAppend("items", "tea")).isEqualTo(1);
                assertThat(bucket.incrementAndGet("total", 2)).isEqualTo(3);
                assertThat(bucket.getKeys()).containsExactly("owner", "total", "items");
                assertThat(bucket.getAndDelete()).isEqualTo(new Cart("Zoë", 3, List.of("tea")));
                assertThat(bucket.get()).isNull();
            } finally {
                redisson.shutdown();
            }
        }
    }
}
