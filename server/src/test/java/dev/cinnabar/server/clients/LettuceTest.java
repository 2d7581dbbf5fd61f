package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.protocol.ProtocolVersion;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LettuceTest extends ServerFixture {
    @ParameterizedTest
    @EnumSource(ProtocolVersion.class)
    void aCartAndCommonFriends(ProtocolVersion protocol) {
        try (var lettuce = RedisClient.create(server.uri())) {
            lettuce.setOptions(ClientOptions.builder().protocolVersion(protocol).build());
            var redis = lettuce.connect().sync();
            redis.hset("cart:7", Map.of("tea", "1", "cup", "2"));
            redis.hincrby("cart:7", "tea", 2);
            redis.hdel("cart:7", "cup");
            assertThat(redis.hgetall("cart:7")).isEqualTo(Map.of("tea", "3"));

            redis.sadd("friends:1", "a", "b", "c");
            redis.sadd("friends:2", "b", "c", "d");
            assertThat(redis.sinter("friends:1", "friends:2")).containsExactlyInAnyOrder("b", "c");
        }
    }
}
