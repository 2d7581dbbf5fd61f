package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.key.Key;
import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Cached futures and publishers in two applications. Leases are long, so a forgotten one times out the test. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AsyncCacheTest {
    private static final AtomicInteger IDS = new AtomicInteger();
    private static CinnabarServer server;
    private static ConfigurableApplicationContext first;
    private static ConfigurableApplicationContext second;
    private static Words here;
    private static Words there;
    private final int id = IDS.incrementAndGet();
    private final AtomicInteger loads = new AtomicInteger();
    private final CompletableFuture<String> loading = new CompletableFuture<>();

    interface Loader extends Callable<CompletableFuture<String>> {}

    static class Words {
        @Cacheable(cacheNames = "words", key = "#id", unless = "#result == 'veto'")
        CompletableFuture<String> future(int id, Loader loader) throws Exception {
            return loader.call();
        }

        @Cacheable(cacheNames = "words", key = "#id", sync = true)
        CompletableFuture<String> syncFuture(int id, Loader loader) throws Exception {
            return loader.call();
        }

        @Cacheable(cacheNames = "words", key = "#id", unless = "#result == 'veto'")
        Mono<String> mono(int id, Loader loader) throws Exception {
            return Mono.fromFuture(loader.call());
        }

        @Cacheable(cacheNames = "words", key = "#id", sync = true)
        Mono<String> syncMono(int id, Loader loader) throws Exception {
            return Mono.fromFuture(loader.call());
        }

        @Cacheable(cacheNames = "words", key = "#id")
        Flux<String> flux(int id, Loader loader) throws Exception {
            return Mono.fromFuture(loader.call()).flux();
        }

        @Cacheable(cacheNames = "words", key = "#id", sync = true)
        Flux<String> syncFlux(int id, Loader loader) throws Exception {
            return Mono.fromFuture(loader.call()).flux();
        }

        @Cacheable(
                cacheNames = {"others", "words"},
                key = "#id")
        CompletableFuture<String> fromEither(int id, String result) {
            return completedFuture(result);
        }

        @Cacheable(cacheNames = "words", key = "#id")
        Mono<String> ofContext(int id) {
            String where = Schedulers.isInNonBlockingThread() ? ", on the loop" : ", off the loop";
            return Mono.deferContextual(context -> Mono.just(context.get("tenant") + where));
        }

        @Cacheable(cacheNames = "days", key = "#id")
        Flux<LocalDate> days(int id, Flux<LocalDate> result) {
            return result;
        }

        @CacheEvict(cacheNames = "words", key = "#id", beforeInvocation = true)
        CompletableFuture<String> changeLater(int id, CompletableFuture<String> work) {
            return work;
        }

        @CacheEvict(cacheNames = "words", key = "#id", beforeInvocation = true)
        Mono<String> changeInMono(int id, Mono<String> work) {
            return work;
        }

        @CacheEvict(cacheNames = "words", key = "#id", beforeInvocation = true)
        Flux<String> changeInFlux(int id, Flux<String> work) {
            return work;
        }
    }

    enum Kind {
        FUTURE,
        SYNC_FUTURE,
        MONO,
        SYNC_MONO,
        FLUX,
        SYNC_FLUX;

        CompletableFuture<String> read(Words words, int id, Loader loader) {
            try {
                return switch (this) {
                    case FUTURE -> words.future(id, loader);
                    case SYNC_FUTURE -> words.syncFuture(id, loader);
                    case MONO -> words.mono(id, loader).toFuture();
                    case SYNC_MONO -> words.syncMono(id, loader).toFuture();
                    case FLUX -> words.flux(id, loader).single().toFuture();
                    case SYNC_FLUX -> words.syncFlux(id, loader).single().toFuture();
                };
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }

        String read(Words words, int id, String loaded) {
            return read(words, id, () -> completedFuture(loaded)).join();
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        first = Apps.start(server.port(), List.of(Words.class), "cinnabar.cache.defaults.load-lease=5m");
        second = Apps.start(server.port(), List.of(Words.class), "cinnabar.cache.defaults.load-lease=5m");
        here = first.getBean(Words.class);
        there = second.getBean(Words.class);
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
        server.close();
    }

    private CompletableFuture<String> slowLoad() {
        loads.incrementAndGet();
        return loading.copy();
    }

    private CompletableFuture<String> beginLoad(Kind kind) {
        CompletableFuture<String> result = kind.read(here, id, this::slowLoad);
        await().atMost(PATIENCE).until(() -> loads.get() == 1);
        return result;
    }

    /** The load needs the callers' thread to end, and there are more callers than a cache has threads. */
    @ParameterizedTest
    @EnumSource
    void aHerdLoadsOnceWithoutBlockingItsCallers(Kind kind) {
        var reads = IntStream.range(0, 600)
                .mapToObj(reader -> kind.read(reader % 2 == 0 ? here : there, id, this::slowLoad))
                .toList();
        loading.complete("tea");
        assertThat(reads.stream().map(CompletableFuture::join)).containsOnly("tea");
        assertThat(loads).hasValue(1);
    }

    @Test
    void moreMissesThanThreadsAreAllAnswered() {
        var reads = IntStream.range(0, 600)
                .mapToObj(reader -> Kind.FUTURE.read(here, IDS.incrementAndGet(), this::slowLoad))
                .toList();
        loading.complete("tea");
        assertThat(reads.stream().map(CompletableFuture::join)).containsOnly("tea");
    }

    @ParameterizedTest
    @EnumSource
    void aFailureReachesTheCallerAndFreesTheLease(Kind kind) {
        IOException failure = new IOException("The database is down");
        List<Loader> loaders = List.of(() -> failedFuture(failure), () -> {
            throw failure;
        });
        for (Loader loader : loaders) {
            assertThat(kind.read(here, id, loader))
                    .failsWithin(PATIENCE)
                    .withThrowableThat()
                    .havingCause()
                    .isSameAs(failure);
        }
        // Nothing waits for a lease's release, and a reader that overtook it would load on another thread and not
        // cache.
        first.getBean(Cinnabar.class).internal().call("EXISTS", Key.raw("after-the-release"));
        assertThat(kind.read(there, id, "tea")).isEqualTo("tea");
        assertThat(kind.read(here, id, "loaded again")).isEqualTo("tea");
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE", "MONO"})
    void aHerdWhoseValuesAreVetoedEnds(Kind kind) {
        var reads = IntStream.range(0, 20)
                .mapToObj(reader -> kind.read(here, id, this::slowLoad))
                .toList();
        loading.complete("veto");
        assertThat(reads.stream().map(CompletableFuture::join)).containsOnly("veto");
        assertThat(kind.read(there, id, "tea")).isEqualTo("tea");
    }

    @ParameterizedTest
    @EnumSource
    void callersThatCancelLeaveNoLeaseBehind(Kind kind) {
        CompletableFuture<String> loader = beginLoad(kind);
        kind.read(there, id, this::slowLoad).cancel(false);
        loader.cancel(false);
        loading.completeExceptionally(new IOException("The database is down"));
        Loader tea = () -> completedFuture("tea");
        assertThat(kind.read(there, id, tea).join()).isEqualTo("tea");
    }

    @Test
    void aPublisherReadsTheCacheForEachSubscriberAndNotBefore() throws Exception {
        Mono<String> word = here.mono(id, () -> completedFuture("load " + loads.incrementAndGet()));
        assertThat(Kind.MONO.read(there, id, "tea")).isEqualTo("tea");
        assertThat(word.block()).isEqualTo("tea");
        first.getBean(CacheManager.class).getCache("words").evict(id);
        assertThat(word.repeat(2).toIterable()).containsExactly("load 1", "load 1", "load 1");
    }

    @ParameterizedTest
    @EnumSource
    void anEvictionDuringALoadWins(Kind kind) {
        CompletableFuture<String> result = beginLoad(kind);
        second.getBean(CacheManager.class).getCache("words").evict(id);
        loading.complete("old");
        assertThat(result.join()).isEqualTo("old");
        assertThat(kind.read(there, id, "new")).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"future", "mono", "flux"})
    void anEarlyEvictionIsRepeatedWhenTheWorkEnds(String kind) {
        CompletableFuture<?> result = switch (kind) {
            case "future" -> here.changeLater(id, loading);
            case "mono" -> here.changeInMono(id, Mono.fromFuture(loading)).toFuture();
            default ->
                here.changeInFlux(id, Mono.fromFuture(loading).flux()).last().toFuture();
        };
        assertThat(Kind.FUTURE.read(here, id, "old")).isEqualTo("old");
        loading.complete("done");
        result.join();
        assertThat(Kind.FUTURE.read(here, id, "new")).isEqualTo("new");
    }

    @Test
    void aMethodWithTwoCachesAsksBoth() {
        Kind.FUTURE.read(here, id, "tea");
        assertThat(there.fromEither(id, "loaded again").join()).isEqualTo("tea");
    }

    @Test
    void elementsKeepTheirTypeAndOrder() {
        List<LocalDate> days =
                LocalDate.of(2026, 1, 1).datesUntil(LocalDate.of(2027, 1, 1)).toList();
        assertThat(here.days(id, Flux.fromIterable(days)).toIterable()).containsExactlyElementsOf(days);
        assertThat(there.days(id, Flux.empty()).toIterable()).containsExactlyElementsOf(days);
    }

    @Test
    void aWaiterWhoseLeaderFailsInheritsFromItsOwnCallerAndCachesNothing() {
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
        var unused = beginLoad(Kind.FUTURE);
        var waiters = List.of("ann", "bob", "cy").stream()
                .map(name -> {
                    tenant.set(name);
                    return Kind.FUTURE.read(here, id, () -> completedFuture(tenant.get()));
                })
                .toList();
        tenant.remove();
        loading.completeExceptionally(new IOException("The database is down"));
        assertThat(waiters.stream().map(CompletableFuture::join)).containsExactly("ann", "bob", "cy");
        assertThat(Kind.FUTURE.read(there, id, "tea")).isEqualTo("tea");
    }

    @Test
    void anEventLoopDoesNotLoadAndItsContextReachesTheLoad() {
        CompletableFuture<String> word;
        try (var admin = new RespClient(server.port())) {
            // The lease is held back until the loop has left. If it came sooner, the loop would have nothing to wait
            // for.
            admin.run("CLIENT PAUSE 60000 WRITE");
            try {
                word = Mono.fromSupplier(() -> here.ofContext(id)
                                .contextWrite(context -> context.put("tenant", "ann"))
                                .toFuture())
                        .subscribeOn(Schedulers.parallel())
                        .block(PATIENCE);
            } finally {
                admin.run("CLIENT UNPAUSE");
            }
        }
        assertThat(word.join()).isEqualTo("ann, off the loop");
        assertThat(Kind.MONO.read(there, id, "loaded again")).isEqualTo("ann, off the loop");
    }
}
