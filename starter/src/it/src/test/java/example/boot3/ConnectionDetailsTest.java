package example.boot3;

import example.SharedServerChecks;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = "cinnabar.cache.caches.products.refresh-after-write=25m") // Longer than all the runs take.
class ConnectionDetailsTest extends SharedServerChecks {
    @TestConfiguration
    static class Address {
        @Bean
        RedisConnectionDetails sharedServer() {
            return new RedisConnectionDetails() {
                @Override
                public Standalone getStandalone() {
                    return Standalone.of("127.0.0.1", PORT);
                }
            };
        }
    }
}
