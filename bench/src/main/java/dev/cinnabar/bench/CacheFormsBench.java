package dev.cinnabar.bench;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.CacheableBatch;
import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.TenantResolver;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import dev.cinnabar.spring.internal.cache.CacheAccess;
import dev.cinnabar.spring.internal.cache.SpringCache;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.cache.Cache;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Asynchronous reads, batches, lifetimes and tenants, beside the nearest that JetCache has to each. */
public final class CacheFormsBench {
    private static final int KEYS = 1000;
    private static final int BATCH = 50;
    private static final String VALUE = "x".repeat(100);
    private static final Duration HOUR = Duration.ofHours(1);

    private CacheFormsBench() {}

    /** The annotated methods. */
    @EnableCaching
    public static class Names {
        @CacheableBatch("batch")
        public Map<Long, String> findAll(Set<Long> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, id -> VALUE));
        }
    }

    public static void main(String[] args) {
        run();
        System.exit(0); // JetCache leaves threads behind.
    }

    static void run() {
        try (Arena arena = new Arena()) {
            for (boolean local : List.of(true, false)) {
                String level = local ? "local" : "Redis";
                var peer = CachePeers.jetCacheItself(arena, level, local);
                Cache<Long, String> cache = CachePeers.cinnabarCache(arena, level, local);
                Cache<Long, String> idle = arena.cinnabar()
                        .<Long, String>cache("idle-" + level, Codec.string())
                        .expireAfterAccess(HOUR)
                        .expireAfterWrite((id, value) -> HOUR)
                        .localMaximumSize(local ? CachePeers.LOCAL_ENTRIES : 0)
                        .build();
                for (long id = 0; id < KEYS; id++) {
                    peer.PUT(id, VALUE, 1, TimeUnit.HOURS).isSuccess();
                    cache.put(id, VALUE);
                    idle.put(id, VALUE);
                }

                Race async = new Race(BATCH + " asynchronous " + level + " hits at once");
                async.add("Cinnabar", (thread, count) -> joinAll(count, cache::getIfPresentAsync));
                async.add(
                        "JetCache",
                        (thread, count) -> joinAll(count, id -> peer.GET(id).future()));
                async.run(1, 48);

                Race lifetimes = new Race("A " + level + " hit with its own lifetime and, in Cinnabar, a time to idle");
                lifetimes.add("Cinnabar", (thread, count) -> requireNonNull(idle.getIfPresent(count % KEYS)));
                lifetimes.add("JetCache", (thread, count) -> requireNonNull(peer.get(count % KEYS)));
                lifetimes.run(1, 48);

                Names plain = names(arena, local, null);
                Names ofTenant = names(arena, local, "acme");
                Race batches = new Race("A batch of " + BATCH + " " + level + " hits by annotation");
                batches.add("Cinnabar", (thread, count) -> requireNonNull(plain.findAll(ids(count))));
                batches.add("Cinnabar, for a tenant", (thread, count) -> requireNonNull(ofTenant.findAll(ids(count))));
                batches.add("JetCache getAll, by hand", (thread, count) -> requireNonNull(peer.getAll(ids(count))));
                batches.run(1, 48);
            }
        }
    }

    private static Set<Long> ids(long count) {
        Set<Long> ids = new LinkedHashSet<>();
        for (int at = 0; at < BATCH; at++) {
            ids.add((count * BATCH + at) % KEYS);
        }
        return ids;
    }

    private static void joinAll(long count, Function<Long, CompletionStage<?>> read) {
        ids(count).stream()
                .map(read)
                .toList()
                .forEach(stage -> requireNonNull(stage.toCompletableFuture().join()));
    }

    private static Names names(Arena arena, boolean local, @Nullable String tenant) {
        var context = new AnnotationConfigApplicationContext();
        Cinnabar client = arena.cinnabar();
        context.registerBean(TenantResolver.class, () -> () -> tenant);
        var cache = client.cache("batch-" + local, Object.class)
                .localMaximumSize(local ? CachePeers.LOCAL_ENTRIES : 0)
                .build();
        var access = new CacheAccess(
                cache,
                client.internal(),
                null,
                CacheAccess.keys(key -> key, false),
                tenant == null ? Tenants.NONE : Tenants.of(context));
        var manager = new CinnabarCacheManager(name -> new SpringCache(name, access::forCaller), Set::of);
        context.registerBean(CacheManager.class, () -> manager);
        context.registerBean(
                BatchAdvisor.class,
                () -> new BatchAdvisor(context.getBeanFactory(), () -> manager),
                bean -> bean.setRole(BeanDefinition.ROLE_INFRASTRUCTURE));
        context.register(Names.class);
        context.refresh();
        arena.onClose(context::close);
        return context.getBean(Names.class);
    }
}
