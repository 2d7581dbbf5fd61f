package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.cache.FrameworkCache;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.CacheKeyPrefix;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What the application has told Spring Boot's RedisCacheManager: its properties, its {@link RedisCacheConfiguration} bean and
 * its builder customizers. They are applied to a real builder, as Spring Boot does, and read back from there.
 */
final class SpringCacheSettings {
    private static final Section CACHE = new Section("spring.cache");
    private static final List<String> OTHER_PROVIDERS = List.of("caffeine", "couchbase", "infinispan", "jcache");
    private static final List<String> BUILDER_CUSTOMIZERS = List.of(
            "org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer",
            "org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer");
    private static final ConversionService USUAL_CONVERSIONS =
            RedisCacheConfiguration.defaultCacheConfig().getConversionService();

    private final RedisCacheManagerBuilder builder;
    private final boolean makesUnlistedCaches;

    SpringCacheSettings(
            RedisConnectionFactory connections, ConfigurableListableBeanFactory beans, Environment environment) {
        refuseOtherProviders(environment);
        Binder binder = Binder.get(environment);
        RedisCacheWriter writer = RedisCacheWriter.nonLockingRedisCacheWriter(connections);
        builder = RedisCacheManager.builder(writer)
                .cacheDefaults(beans.getBeanProvider(RedisCacheConfiguration.class)
                        .getIfAvailable(() -> fromProperties(binder)));
        binder.bind("spring.cache.cache-names", Bindable.listOf(String.class))
                .ifBound(names -> builder.initialCacheNames(new LinkedHashSet<>(names)));
        for (String name : BUILDER_CUSTOMIZERS) {
            if (ClassUtils.isPresent(name, beans.getBeanClassLoader())) {
                Class<?> type = ClassUtils.resolveClassName(name, beans.getBeanClassLoader());
                Method customize = ClassUtils.getMethod(type, "customize", RedisCacheManagerBuilder.class);
                beans.getBeanProvider(type)
                        .orderedStream()
                        .forEach(customizer -> ReflectionUtils.invokeMethod(customize, customizer, builder));
            }
        }
        // Spring's own writer only has options for locking and for clearing, neither of which is needed here.
        Object chosenWriter = new DirectFieldAccessor(builder).getPropertyValue("cacheWriter");
        if (!writer.getClass().isInstance(chosenWriter)) {
            throw unsupported("A RedisCacheWriter of the application's own", "a CacheCustomizer bean");
        }
        makesUnlistedCaches = builder.build().isAllowRuntimeCacheCreation();
        check(builder.cacheDefaults());
        names().forEach(name -> check(of(name)));
    }

    private static void refuseOtherProviders(Environment environment) {
        for (String provider : OTHER_PROVIDERS) {
            RedisPropertiesInitializer.under("spring.cache." + provider, environment)
                    .forEach((name, value) -> {
                        throw CACHE.invalid(
                                provider + "." + name,
                                value,
                                "The caches are Cinnabar's. Use cinnabar.cache.defaults.*, or set spring.cache.type="
                                        + provider);
                    });
        }
    }

    private static RedisCacheConfiguration fromProperties(Binder binder) {
        RedisCacheConfiguration settings = RedisCacheConfiguration.defaultCacheConfig();
        Duration lifetime =
                binder.bind("spring.cache.redis.time-to-live", Duration.class).orElse(null);
        if (lifetime != null) {
            // To Spring these mean "never".
            settings =
                    settings.entryTtl(lifetime.isZero() || lifetime.isNegative() ? FrameworkCache.FOREVER : lifetime);
        }
        String prefix =
                binder.bind("spring.cache.redis.key-prefix", String.class).orElse(null);
        if (prefix != null) {
            settings = settings.prefixCacheNameWith(prefix);
        }
        if (binder.bind("spring.cache.redis.use-key-prefix", Boolean.class)
                .map(used -> !used)
                .orElseGet(() -> false)) {
            throw CACHE.invalid(
                    "redis.use-key-prefix",
                    false,
                    "Each cache has keys of its own. Remove it, and use cinnabar.key-prefix to choose how they start");
        }
        return binder.bind("spring.cache.redis.cache-null-values", Boolean.class)
                        .orElseGet(() -> true)
                ? settings
                : settings.disableCachingNullValues();
    }

    private static void check(RedisCacheConfiguration settings) {
        if (!settings.usePrefix()) {
            throw unsupported("RedisCacheConfiguration.disableKeyPrefix", "cinnabar.key-prefix");
        }
    }

    private static IllegalStateException unsupported(String what, String replacement) {
        return new IllegalStateException(what + " would have no effect on Cinnabar's caches. Use " + replacement
                + ", or keep Spring's cache manager with spring.cache.type=redis");
    }

    /** The caches that are made at the start. */
    Set<String> names() {
        return builder.getConfiguredCaches();
    }

    boolean allows(String name) {
        return makesUnlistedCaches || names().contains(name);
    }

    private RedisCacheConfiguration of(String name) {
        return builder.getCacheConfigurationFor(name).orElseGet(builder::cacheDefaults);
    }

    /** Null if the application set none, or has a {@link #lifetimeFunction}. */
    @Nullable
    Duration lifetime(String name) {
        if (lifetimeFunction(name) != null) {
            return null;
        }
        Duration lifetime = of(name).getTtlFunction().getTimeToLive(name, null);
        return lifetime.isZero() || lifetime.isNegative() ? null : lifetime;
    }

    /** The application's TtlFunction, if it has one. To Spring, a time of zero or less means "never". */
    @Nullable
    BiFunction<Object, Object, @Nullable Duration> lifetimeFunction(String name) {
        RedisCacheWriter.TtlFunction function = of(name).getTtlFunction();
        if (RedisCacheWriter.TtlFunction.persistent().getClass().isInstance(function)) {
            return null;
        }
        return (key, value) -> {
            Duration time = function.getTimeToLive(key, value);
            return time == null || time.isZero() || time.isNegative() ? FrameworkCache.FOREVER : time;
        };
    }

    /** Whether the lifetime counts from the last read. */
    boolean countsFromRead(String name) {
        return of(name).isTimeToIdleEnabled();
    }

    boolean hasOwnSettings(String name) {
        return !of(name).equals(builder.cacheDefaults());
    }

    boolean cachesNull(String name) {
        return of(name).getAllowCacheNullValues();
    }

    /** The application's own function may give each caller another prefix, such as its tenant's. */
    boolean hasFixedPrefix(String name) {
        return of(name).getKeyPrefix().getClass().getName().startsWith(CacheKeyPrefix.class.getName() + "$");
    }

    String keyPrefix(String name) {
        return of(name).getKeyPrefixFor(name);
    }

    /** What the application has added to the usual prefix. */
    String prefix(String name) {
        String whole = keyPrefix(name);
        String usual = CacheKeyPrefix.simple().compute(name);
        return whole.endsWith(usual) ? whole.substring(0, whole.length() - usual.length()) : whole;
    }

    /** Null where the application has left Spring's default, Java serialization. */
    @Nullable
    Codecs codecs(String name) {
        return SerializerCodecs.unlessDefault(of(name).getValueSerializationPair());
    }

    /** Applies the key converters that the application has added. */
    UnaryOperator<Object> keyConverter(String name) {
        ConversionService conversions = of(name).getConversionService();
        Map<Class<?>, Boolean> converted = new ConcurrentHashMap<>();
        return key -> {
            if (key instanceof String || key instanceof Number) {
                return key;
            }
            boolean own = converted.computeIfAbsent(
                    key.getClass(),
                    type -> conversions.canConvert(type, String.class)
                            && !USUAL_CONVERSIONS.canConvert(type, String.class));
            return own ? requireNonNull(conversions.convert(key, String.class)) : key;
        };
    }
}
