package example.boot3;

import dev.cinnabar.server.CinnabarServer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.data.redis.DataRedisTest;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.core.StringRedisTemplate;
import static org.assertj.core.api.Assertions.assertThat;

@DataRedisTest
class SliceTest {
    @Test
    void theSliceRunsOnTheEmbeddedServer(@Autowired StringRedisTemplate template, @Autowired CinnabarServer server) {
        template.opsForValue().set("greeting", "hello");
        assertThat(template.execute((RedisConnection it) -> it.serverCommands().info("server")))
                .containsEntry("tcp_port", "" + server.port());
        assertThat(template.opsForValue().get("greeting")).isEqualTo("hello");
    }
}
