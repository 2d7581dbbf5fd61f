package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.CacheCustomizer;
import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import dev.cinnabar.spring.internal.cache.CacheAccess;
import dev.cinnabar.spring.internal.cache.CachedResult;
import dev.cinnabar.spring.internal.cache.MethodLifetime;
import dev.cinnabar.spring.internal.cache.SpringCache;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.bloom.BloomFilterBuilder;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.CacheBuilder;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.expression.ExpressionInvocationTargetException;

/** Builds and warms up caches as the properties say. */
final class CacheFactory {
    private static final Logger LOG = LoggerFactory.getLogger(CacheFactory.class);
    private static final Section DEFAULTS = new Section("cinnabar.cache.defaults");

    /** It is kept here too, as a post-processor may replace the bean with a wrapper. */
    final CinnabarCacheManager manager;

    private final Cinnabar cinnabar;
    private final CacheProperties defaults;
    private final Map<String, CacheProperties> named;
    private final Set<String> mapped;
    private final SpringCacheSettings springs;
    private final Codecs codecs;
    private final Expressions expressions;
    private final List<CacheCustomizer> customizers;
    private final List<CacheAccess> opened = new CopyOnWriteArrayList<>();
    private final List<Consumer<CacheAccess>> watchers = new CopyOnWriteArrayList<>();

    CacheFactory(
            Cinnabar cinnabar,
            CinnabarProperties properties,
            Map<String, CacheProperties> named,
            SpringCacheSettings springs,
            Codecs codecs,
            Expressions expressions,
            List<CacheCustomizer> customizers,
            Supplier<Set<String>> declaredNames) {
        manager = new CinnabarCacheManager(this::make, declaredNames);
        this.cinnabar = cinnabar;
        this.named = named;
        this.springs = springs;
        this.codecs = codecs;
        this.expressions = expressions;
        this.customizers = customizers;
        defaults = properties.cache().defaults();
        mapped = properties.binlog().mappings().stream()
                .flatMap(mapping -> Stream.ofNullable(mapping.cache()))
                .collect(Collectors.toSet());
        if (defaults.bloomFilter() != null || defaults.warmUp() != null) {
            throw DEFAULTS.invalid(
                    defaults.warmUp() != null ? "warm-up" : "bloom-filter",
                    null,
                    "It belongs to one cache, under cinnabar.cache.caches");
        }
        var unused = builder("", defaults, DEFAULTS); // A bad default must not wait for the first cache.
    }

    private static Section sectionOf(String name) {
        return new Section("cinnabar.cache.caches." + name);
    }

    /** Checks the annotations, and makes the listed caches and those of asynchronous methods, as that waits for Redis. */
    void start(List<DeclaredCaches.Declaration> declarations, BatchAdvisor batches) {
        Stream.concat(named.keySet().stream(), springs.names().stream()).forEach(manager::getCache);
        for (DeclaredCaches.Declaration declared : declarations) {
            MethodLifetime.check(declared.method(), declared.type(), declared.stores(), expressions);
            if (declared.isBatch()) {
                var unused = batches.interceptorOf(declared.method(), declared.type());
            } else if (CachedResult.isAsync(declared.method(), declared.type())) {
                declared.cacheNames().forEach(manager::getCache);
            }
        }
    }

    /** Gives the watcher every cache that exists, and each new one. One that is being made just now may come twice. */
    void watch(Consumer<CacheAccess> watcher) {
        watchers.add(watcher);
        opened.forEach(watcher);
    }

    /** How RedisCacheManager would begin this cache's keys in Redis, for the caller. */
    String springsKeyPrefix(String name) {
        return springs.keyPrefix(name);
    }

    void dropLocalLevels() {
        opened.forEach(access -> access.cache().dropLocalLevel());
    }

    /** One check serves all the caches of a client. */
    void checkServer() {
        opened.stream().findAny().ifPresent(access -> access.cache().checkServer());
    }

    private <T> @Nullable T setting(CacheProperties own, Function<CacheProperties, @Nullable T> getter) {
        T value = getter.apply(own);
        return value != null ? value : getter.apply(defaults);
    }

    private @Nullable SpringCache make(String name) {
        if (!springs.allows(name) && !named.containsKey(name)) {
            return null;
        } else if (springs.hasFixedPrefix(name)) {
            CacheAccess access = open(name, springs.prefix(name));
            return new SpringCache(name, access::forCaller);
        }
        Map<String, CacheAccess> byPrefix = new ConcurrentHashMap<>();
        return new SpringCache(
                name,
                () -> byPrefix.computeIfAbsent(springs.prefix(name), prefix -> open(name, prefix))
                        .forCaller());
    }

    private CacheAccess open(String name, String prefix) {
        CacheProperties own = named.getOrDefault(name, defaults);
        CacheBuilder<Object, Object> builder =
                builder(name, own, sectionOf(name)).namePrefix(prefix);
        UnaryOperator<Object> keys = CacheAccess.keys(springs.keyConverter(name), mapped.contains(name));
        CacheProperties.Bloom bloom = own.bloomFilter();
        boolean perTenant =
                expressions.tenants.areUsed() && requireNonNullElse(setting(own, CacheProperties::perTenant), true);
        if (perTenant && (bloom != null || own.warmUp() != null || mapped.contains(name))) {
            throw sectionOf(name)
                    .invalid(
                            "per-tenant",
                            true,
                            "A table's mapping, a Bloom filter and a warm-up know no tenant. Set it to false if tenants may share this cache's entries");
        }
        if (bloom != null) {
            Section section = new Section(sectionOf(name).prefix() + ".bloom-filter");
            Expressions.Formula ids = section.read("ids", bloom.ids(), expressions::parse);
            BloomFilterBuilder filter = section.read(
                    "expected-ids",
                    bloom.expectedIds(),
                    count -> cinnabar.bloomFilter("cache:" + prefix + name, count));
            section.apply("false-positive-rate", bloom.falsePositiveRate(), filter::falsePositiveRate);
            builder.bloomFilter(filter.source(() -> stream(ids.evaluate()).map(id -> CacheKeyText.of(keys.apply(id))))
                    .build());
        }
        customizers.forEach(customizer -> customizer.customize(name, builder));
        var access = new CacheAccess(
                builder.build(),
                cinnabar.internal(),
                setting(own, CacheProperties::type),
                keys,
                perTenant ? expressions.tenants : Tenants.NONE);
        opened.add(access);
        watchers.forEach(watcher -> watcher.accept(access));
        return access;
    }

    private CacheBuilder<Object, Object> builder(String name, CacheProperties own, Section section) {
        CacheBuilder<Object, Object> builder = cinnabar.cache(name, Object.class);
        builder.codecs(requireNonNullElse(springs.codecs(name), codecs));
        new CacheLifetimes(defaults, springs, expressions, cinnabar.internal().clock())
                .apply(builder, name, named.get(name), section);
        if (!springs.cachesNull(name)) {
            builder.expireAbsenceAfter(Duration.ZERO);
        }
        section.apply(
                "expire-absence-after", setting(own, CacheProperties::expireAbsenceAfter), builder::expireAbsenceAfter);
        section.apply("jitter", setting(own, CacheProperties::jitter), builder::jitter);
        section.apply("stale-if-error", setting(own, CacheProperties::staleIfError), builder::staleIfError);
        section.apply("local-maximum-size", setting(own, CacheProperties::localMaximumSize), builder::localMaximumSize);
        section.apply(
                "local-maximum-bytes",
                setting(own, CacheProperties::localMaximumBytes),
                size -> builder.localMaximumBytes(size.toBytes()));
        section.apply(
                "local-expire-after-write",
                setting(own, CacheProperties::localExpireAfterWrite),
                builder::localExpireAfterWrite);
        section.apply("load-lease", setting(own, CacheProperties::loadLease), builder::loadLease);
        section.apply("put-window", setting(own, CacheProperties::putWindow), builder::putWindow);
        section.apply(
                "invalidate-again-after",
                setting(own, CacheProperties::invalidateAgainAfter),
                builder::invalidateAgainAfter);
        int loads = requireNonNullElse(setting(own, CacheProperties::maxConcurrentLoads), 64);
        section.apply("max-concurrent-loads", loads, builder::maxConcurrentLoads);
        section.apply(
                "max-load-wait",
                setting(own, CacheProperties::maxLoadWait),
                wait -> builder.maxConcurrentLoads(loads, wait));
        section.apply(
                "share-mutable-values", setting(own, CacheProperties::shareMutableValues), builder::shareMutableValues);
        section.apply("tags", setting(own, CacheProperties::tags), text -> {
            Expressions.Formula tags = expressions.parse(text, "key", "value");
            builder.tags((key, value) ->
                    stream(tags.evaluate(key, value)).map(String::valueOf).toList());
        });
        return builder;
    }

    /** A wrong expression fails the start. A failure of what it calls does not, since a cold cache still works. */
    void warmUp() {
        named.forEach((name, own) -> {
            CacheProperties.WarmUp warmUp = own.warmUp();
            if (warmUp != null) {
                try {
                    warmUp(name, warmUp, setting(own, CacheProperties::type));
                } catch (InvalidConfigurationPropertyValueException e) {
                    throw e;
                } catch (RuntimeException e) {
                    LOG.warn("Could not warm up the cache {}", name, e);
                }
            }
        });
    }

    private void warmUp(String name, CacheProperties.WarmUp warmUp, @Nullable Class<?> type) {
        Section section = new Section(sectionOf(name).prefix() + ".warm-up");
        if ((warmUp.load() == null) == (warmUp.loadAll() == null)) {
            throw section.invalid("load", warmUp.load(), "Give either load or load-all");
        }
        try (Stream<?> keys = section.read("keys", warmUp.keys(), text -> stream(call(expressions.parse(text))))) {
            section.apply("load", warmUp.load(), text -> {
                Expressions.Formula load = expressions.parse(text, "key");
                keys.forEach(key -> AsyncResults.await(call(load, key)));
            });
            section.apply("load-all", warmUp.loadAll(), text -> {
                Expressions.Formula loadAll = expressions.parse(text, "keys");
                Cache<Object, Object> cache = manager.cache(name, Object.class)
                        .withValueType(sectionOf(name).required("type", type));
                section.apply(
                        "batch-size", warmUp.batchSize(), size -> cache.warmUp(List.of(), size, batch -> Map.of()));
                cache.warmUp(iterable(keys), warmUp.batchSize(), batch -> map(call(loadAll, batch)));
            });
        }
    }

    /** Wraps an exception of the application's code, so that it is not reported as a mistake in the property. */
    private static @Nullable Object call(Expressions.Formula formula, Object... values) {
        try {
            return formula.evaluate(values);
        } catch (IllegalArgumentException | ExpressionInvocationTargetException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Iterable<Object> iterable(Stream<?> keys) {
        Iterator<Object> rest = keys.map(Object.class::cast).iterator();
        return () -> rest;
    }

    @SuppressWarnings("unchecked") // It is only read.
    private static Map<Object, Object> map(@Nullable Object values) {
        if (values instanceof Map<?, ?> map) {
            return (Map<Object, Object>) map;
        }
        throw new IllegalArgumentException("It must give a map from keys to values");
    }

    private static Stream<?> stream(@Nullable Object items) {
        if (items instanceof Stream<?> stream) {
            return stream;
        }
        return items instanceof Iterable<?> iterable
                ? StreamSupport.stream(iterable.spliterator(), false)
                : Stream.ofNullable(items);
    }
}
