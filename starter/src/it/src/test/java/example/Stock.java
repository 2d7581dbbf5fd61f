package example;

import java.util.concurrent.CompletableFuture;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each generation of Spring has its own code for futures and publishers. */
@Service
class Stock {
    @Cacheable(cacheNames = "total", key = "0")
    CompletableFuture<Integer> total(CompletableFuture<Integer> count) {
        return count;
    }

    @Cacheable(cacheNames = "left", key = "0")
    Mono<Integer> left(Mono<Integer> count) {
        return count;
    }

    @Cacheable(cacheNames = "shelves", key = "0")
    Flux<Integer> perShelf(Flux<Integer> counts) {
        return counts;
    }
}
