package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializer;

class RedisTemplateTest extends ServerFixture {
    record User(long id, String name) {}

    @Test
    void aCachedUserWithChineseTextExpires() {
        var factory = new LettuceConnectionFactory(server.host(), server.port());
        factory.start();
        try {
            var template = new RedisTemplate<String, User>();
            template.setConnectionFactory(factory);
            template.setKeySerializer(RedisSerializer.string());
            template.setValueSerializer(new JacksonJsonRedisSerializer<>(User.class));
            template.afterPropertiesSet();

            template.opsForValue().set("用户:7", new User(7, "朱砂"), Duration.ofMinutes(30));
            assertThat(template.opsForValue().get("用户:7")).isEqualTo(new User(7, "朱砂"));
            assertThat(template.keys("用户:*")).containsExactly("用户:7");
            assertThat(template.getExpire("用户:7")).isEqualTo(1800);
            template.opsForValue().set("用户:8", new User(8, "辰砂"));
            assertThat(template.compareAndDelete("用户:8", new User(8, "丹砂"))).isFalse();
            assertThat(template.compareAndDelete("用户:8", new User(8, "辰砂"))).isTrue();
            clock.advance(Duration.ofMinutes(31));
            assertThat(template.opsForValue().get("用户:7")).isNull();
        } finally {
            factory.destroy();
        }
    }
}
