package example.boot4;

import example.SharedServerChecks;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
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
        DataRedisConnectionDetails sharedServer() {
            return new DataRedisConnectionDetails() {
                @Override
                public Standalone getStandalone() {
                    return Standalone.of("127.0.0.1", PORT);
                }
            };
        }
    }
}
