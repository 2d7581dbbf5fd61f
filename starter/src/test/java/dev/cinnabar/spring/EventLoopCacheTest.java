package dev.cinnabar.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.FaultProxy;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Every cache annotation on one event loop, in two applications. Leases are long, so a forgotten one times out the test. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EventLoopCacheTest {
    private static final Scheduler LOOP = Schedulers.newSingle("loop", true);
    private static TwoApplications apps;
    private static Shop here;
    private static Shop there;

    @BeforeAll
    static void start() {
        apps = new TwoApplications(List.of(Shop.class));
        here = apps.first.getBean(Shop.class);
        there = apps.second.getBean(Shop.class);
    }

    @AfterAll
    static void stop() {
        apps.close();
    }

    static class Shop {
        @Cacheable(cacheNames = "words", key = "#id")
        Mono<String> read(int id, Mono<String> work) {
            return work;
        }

        @Cacheable(cacheNames = "words", key = "#id", sync = true)
        CompletableFuture<String> readOnce(int id, Mono<String> work) {
            return work.toFuture();
        }

        @Cacheable(
                cacheNames = {"others", "words"},
                key = "#id")
        Flux<String> readEither(int id, Mono<String> work) {
            return work.flux();
        }

        @CachePut(cacheNames = "words", key = "#id")
        Mono<String> put(int id, Mono<String> work) {
            return work;
        }

        @CacheEvict(cacheNames = "words", key = "#id")
        CompletableFuture<String> evict(int id, Mono<String> work) {
            return work.toFuture();
        }

        @CacheEvict(cacheNames = "words", key = "#id", beforeInvocation = true)
        Mono<String> evictFirst(int id, Mono<String> work) {
            return work;
        }

        @CacheEvict(cacheNames = "others", allEntries = true)
        Mono<String> clear(Mono<String> work) {
            return work;
        }
    }

    private static <T> CompletableFuture<T> onLoop(Supplier<Mono<T>> call) {
        return Mono.defer(call).subscribeOn(LOOP).toFuture();
    }

    private static String read(Shop shop, int id, String loaded) {
        return onLoop(() -> shop.read(id, Mono.just(loaded))).join();
    }

    @Test
    void theLoopGoesOnWhileRedisIsSilentAndEachResultWaitsForItsWrite() {
        Mono<String> tea = Mono.just("tea");
        List.of(5, 6).forEach(id -> read(there, id, "old"));
        apps.proxy.holdReplies(FaultProxy.Traffic.COMMANDS);
        List<CompletableFuture<String>> results;
        try {
            results = List.of(
                    onLoop(() -> here.read(1, tea)),
                    onLoop(() -> Mono.fromFuture(here.readOnce(2, tea))),
                    onLoop(() -> here.readEither(3, tea).single()),
                    onLoop(() -> here.put(4, tea)),
                    onLoop(() -> Mono.fromFuture(here.evict(5, tea))),
                    onLoop(() -> here.evictFirst(6, tea)),
                    onLoop(() -> here.clear(tea)));
            assertThat(onLoop(() -> tea).join()).isEqualTo("tea");
            assertThat(results).noneMatch(CompletableFuture::isDone);
        } finally {
            apps.proxy.restore();
        }
        assertThat(results.stream().map(CompletableFuture::join)).containsOnly("tea");
        assertThat(List.of(1, 2, 4)).allMatch(id -> read(there, id, "again").equals("tea"));
        assertThat(onLoop(() -> there.readEither(3, Mono.just("again")).single())
                        .join())
                .isEqualTo("tea");
        assertThat(List.of(5, 6)).allMatch(id -> read(here, id, "new").equals("new"));
    }

    @Test
    void cancellingALoadThatNeverEndsFreesItsLease() {
        for (int id : List.of(11, 12)) {
            CompletableFuture<Boolean> begun = new CompletableFuture<>();
            Mono<String> endless = Mono.<String>never().doFirst(() -> begun.complete(true));
            var leader = onLoop(() -> id == 11 ? here.read(id, endless) : Mono.fromFuture(here.readOnce(id, endless)));
            begun.join();
            var waiter = onLoop(() -> there.read(id, Mono.just("tea")));
            leader.cancel(false);
            assertThat(waiter.join()).isEqualTo("tea");
            assertThat(read(here, id, "again")).isEqualTo("tea");
        }
    }

    @Test
    void aThousandMissesTakeNoThreadEach() {
        CompletableFuture<String> loading = new CompletableFuture<>();
        long before = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
        var reads = IntStream.range(1000, 2000)
                .mapToObj(id -> onLoop(() -> here.read(id, Mono.fromFuture(loading, true))))
                .toList();
        loading.complete("tea");
        assertThat(reads.stream().map(CompletableFuture::join)).containsOnly("tea");
        assertThat(ManagementFactory.getThreadMXBean().getTotalStartedThreadCount() - before)
                .isLessThan(50L + Runtime.getRuntime().availableProcessors());
    }
}
