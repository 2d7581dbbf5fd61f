package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import reactor.core.publisher.Mono;

/** Tenants in two applications, whose cache manager is wrapped and stands beside another. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TenantsTest {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static TwoApplications apps;
    private static Shop here;
    private static Shop there;

    @BeforeAll
    static void start() {
        apps = startPair();
        here = apps.first.getBean(Shop.class);
        there = apps.second.getBean(Shop.class);
    }

    private static TwoApplications startPair() {
        return new TwoApplications(
                List.of(Shop.class, Managers.class),
                "cinnabar.cache.beside-other-managers=true",
                "cinnabar.cache.caches.countries.per-tenant=false");
    }

    @AfterAll
    static void stop() {
        apps.close();
    }

    static class Shop {
        @Cacheable(cacheNames = "words", key = "#id")
        String word(int id, Supplier<String> loader) {
            return loader.get();
        }

        @Cacheable(cacheNames = "words", key = "#id")
        Mono<String> later(int id, Mono<String> loader) {
            return loader;
        }

        @RateLimited(limit = 100)
        @Cacheable(cacheNames = "words", key = "#id")
        Mono<String> guarded(int id, String loaded) {
            return Mono.just(loaded);
        }

        @RateLimited(limit = 100)
        @Cacheable(cacheNames = "words", key = "#id")
        CompletableFuture<String> guardedFuture(int id, String loaded) {
            return CompletableFuture.completedFuture(loaded);
        }

        @Locked
        @CacheEvict(cacheNames = "words", key = "#id")
        Mono<Void> guardedChange(int id) {
            return Mono.empty();
        }

        @CacheEvict(cacheNames = "words", allEntries = true)
        void clear() {}

        @Cacheable(cacheNames = "countries", key = "#id")
        String country(int id, String loaded) {
            return loaded;
        }

        @Cacheable(cacheNames = "words", key = "#id", cacheManager = "local")
        String local(int id, String loaded) {
            return loaded;
        }

        @Locked(name = "report", waitFor = "0s")
        String locked(Supplier<String> work) {
            return work.get();
        }

        @RateLimited(limit = 1, window = "1h")
        @Idempotent(key = "#id")
        String limited(int id) {
            return TENANT.get();
        }
    }

    static class Managers {
        @Bean
        TenantResolver tenants() {
            return TENANT::get;
        }

        @Bean
        @Primary
        CacheManager cacheManager(CinnabarCacheManager cinnabar) {
            return new CompositeCacheManager(cinnabar);
        }

        @Bean
        CacheManager local() {
            return new ConcurrentMapCacheManager();
        }
    }

    private static <T> T as(String tenant, Supplier<T> work) {
        TENANT.set(tenant);
        try {
            return work.get();
        } finally {
            TENANT.remove();
        }
    }

    private static String word(Shop shop, String tenant, int id, String loaded) {
        return as(tenant, () -> shop.word(id, () -> loaded));
    }

    @Test
    void eachTenantHasItsOwnEntriesUnlessTheCacheIsShared() {
        List<String> tenants = Arrays.asList("ann", "bob", "ann|", "", null);
        tenants.forEach(tenant -> word(here, tenant, 1, "of " + tenant));
        assertThat(tenants).allMatch(tenant -> word(there, tenant, 1, "again").equals("of " + tenant));
        as("ann", () -> here.country(1, "Peru"));
        assertThat(as("bob", () -> there.country(1, "again"))).isEqualTo("Peru");
        assertThat(here.local(1, "local")).isEqualTo("local");
    }

    @Test
    void clearingATenantRemovesItsValuesAbsencesAndLoadsAndNobodyElses() {
        word(here, "cy", 2, "old");
        word(here, "cy", 3, null);
        word(here, "di", 2, "kept");
        as(
                "cy",
                () -> here.word(4, () -> {
                    assertThat(Apps.elsewhere(() -> apps.second
                                    .getBean(CinnabarCacheManager.class)
                                    .clearTenant("cy")))
                            .isTrue();
                    return "old";
                }));
        assertThat(List.of(2, 3, 4)).allMatch(id -> "new".equals(word(there, "cy", id, "new")));
        await().atMost(PATIENCE).until(() -> word(here, "cy", 2, "new").equals("new"));
        as("cy", () -> {
            there.clear();
            return null;
        });
        assertThat(word(there, "cy", 2, "newer")).isEqualTo("newer");
        assertThat(word(there, "di", 2, "again")).isEqualTo("kept");
    }

    @Test
    void anInstanceThatIsCutOffKeepsTenantsApartAndClearsOneWhenItIsBack() {
        try (TwoApplications pair = startPair()) {
            Shop cutOff = pair.first.getBean(Shop.class);
            Shop other = pair.second.getBean(Shop.class);
            word(cutOff, "ann", 1, "old");
            word(cutOff, "bob", 1, "kept");
            pair.whileFirstIsCutOff(() -> {
                assertThat(pair.first.getBean(CinnabarCacheManager.class).clearTenant("ann"))
                        .isFalse();
                assertThat(word(cutOff, "ann", 1, "of ann")).isEqualTo("of ann");
                assertThat(word(cutOff, "cy", 1, "of cy")).isEqualTo("of cy");
                assertThat(word(other, "ann", 1, "new")).isEqualTo("old");
            });
            await().atMost(PATIENCE).until(() -> word(other, "ann", 1, "new").equals("new"));
            assertThat(word(other, "bob", 1, "again")).isEqualTo("kept");
        }
    }

    @Test
    void aResultThatComesOnAnotherThreadIsItsCallersTenants() {
        CompletableFuture<String> loading = new CompletableFuture<>();
        var result = as("ed", () -> here.later(5, Mono.fromFuture(loading))).toFuture();
        as("flo", () -> loading.complete("of ed"));
        assertThat(result.join()).isEqualTo("of ed");
        assertThat(word(there, "flo", 5, "of flo")).isEqualTo("of flo");
        assertThat(word(there, null, 5, "of nobody")).isEqualTo("of nobody");
        var own = new CompletableFuture<String>();
        var subscribed = as("ed", () -> here.later(6, Mono.fromFuture(own)).toFuture());
        as("flo", () -> own.complete("of ed"));
        subscribed.join();
        assertThat(word(there, "ed", 6, "again")).isEqualTo("of ed");
    }

    @Test
    void aGuardThatMovesACallToAnotherThreadLeavesItItsTenantsEntries() {
        for (String tenant : List.of("gus", "hal")) {
            assertThat(beforeAnyPermit(tenant, () -> here.guarded(7, tenant).toFuture()))
                    .isEqualTo(tenant);
            assertThat(beforeAnyPermit(tenant, () -> here.guardedFuture(8, tenant)))
                    .isEqualTo(tenant);
        }
        // Those methods ran without the tenant, so nothing was cached.
        assertThat(word(here, "gus", 7, "old")).isEqualTo("old");
        assertThat(as("gus", () -> here.guarded(7, "again").block())).isEqualTo("old");
        as("gus", () -> here.guardedChange(7).block());
        assertThat(word(here, "gus", 7, "new")).isEqualTo("new");
    }

    /** Holds the permit back until the call has returned. One that came sooner would let it stay on the tenant's thread. */
    private static String beforeAnyPermit(String tenant, Supplier<CompletableFuture<String>> call) {
        CompletableFuture<String> result;
        try (var admin = new RespClient(apps.server.port())) {
            admin.run("CLIENT PAUSE 60000 WRITE");
            try {
                result = as(tenant, call);
            } finally {
                admin.run("CLIENT UNPAUSE");
            }
        }
        return result.join();
    }

    @Test
    void locksLimitsAndStoredResultsAreEachTenantsOwn() {
        assertThat(as(
                        "ann",
                        () -> here.locked(() -> {
                            assertThat(Apps.begin(() -> as("ann", () -> there.locked(() -> "twice"))))
                                    .failsWithin(PATIENCE);
                            return Apps.elsewhere(() -> as("bob", () -> there.locked(() -> "both")));
                        })))
                .isEqualTo("both");
        assertThat(as("ann", () -> here.limited(1))).isEqualTo("ann");
        assertThat(as("bob", () -> there.limited(1))).isEqualTo("bob");
        assertThatThrownBy(() -> as("ann", () -> there.limited(2))).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aSettingThatKnowsNoTenantFailsTheStart() {
        assertThatThrownBy(() -> Apps.start(
                                apps.server.port(),
                                List.of(Managers.class),
                                "cinnabar.cache.beside-other-managers=true",
                                "cinnabar.cache.caches.x.bloom-filter.ids={1}")
                        .close())
                .hasStackTraceContaining("cinnabar.cache.caches.x.per-tenant");
    }
}
