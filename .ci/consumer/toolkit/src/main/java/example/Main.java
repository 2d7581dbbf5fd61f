package example;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.time.LocalDate;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

public class Main {
    record Delivery(String item, LocalDate day) {}

    public static void main(String[] arguments) throws Exception {
        Delivery tea = new Delivery("tea", LocalDate.of(2027, 1, 2));
        String name = UUID.randomUUID().toString();
        try (Cinnabar cinnabar = Cinnabar.connect(System.getenv("REDIS_URL"));
                var hold = cinnabar.locks().lock(name).acquire(Duration.ofMinutes(1))) {
            Cache<Integer, Delivery> cache =
                    cinnabar.<Integer, Delivery>cache(name, Delivery.class).build();
            cache.put(1, tea);
            assert tea.equals(cache.get(1, id -> null));

            CompletableFuture<Delivery> received = new CompletableFuture<>();
            var queue = cinnabar.queue(name, Delivery.class);
            queue.consume(message -> received.complete(message.value()));
            queue.send(tea);
            assert tea.equals(received.get(1, TimeUnit.MINUTES));
        }
    }
}
