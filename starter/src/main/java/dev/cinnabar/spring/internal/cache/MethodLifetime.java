package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.CacheLifetime;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.toolkit.cache.FrameworkCache;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Date;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What one method's {@link CacheLifetime} says. */
public final class MethodLifetime {
    private final @Nullable Duration fixed;
    private final Expressions.@Nullable Formula ofResult;

    private MethodLifetime(CacheLifetime settings, Expressions expressions) {
        if (settings.value().isEmpty() == settings.expression().isEmpty()) {
            throw new IllegalArgumentException("give either value or expression");
        }
        ofResult = settings.expression().isEmpty() ? null : expressions.parse(settings.expression(), "result");
        fixed = ofResult != null
                ? null
                : expressions.text(settings.value()).equalsIgnoreCase("never")
                        ? FrameworkCache.FOREVER
                        : expressions.duration("value", settings.value());
        if (fixed != null && fixed.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException("value must be at least 1ms, or never");
        }
    }

    /** Null if the method has no such annotation. */
    static @Nullable MethodLifetime of(Method method, Class<?> targetClass, Expressions expressions) {
        CacheLifetime settings = Methods.annotation(method, targetClass, CacheLifetime.class);
        return settings == null
                ? null
                : Methods.reading(settings, method, () -> new MethodLifetime(settings, expressions));
    }

    /** Fails if the method has the annotation and it is wrong, or has nothing to apply to. */
    public static void check(Method method, Class<?> targetClass, boolean stores, Expressions expressions) {
        if (of(method, targetClass, expressions) != null && !stores) {
            throw new IllegalStateException("Cannot use @CacheLifetime on " + ClassUtils.getQualifiedMethodName(method)
                    + ": it has no @Cacheable, @CachePut or @CacheableBatch");
        }
    }

    FrameworkCache<Object, Object> applyTo(FrameworkCache<Object, Object> cache, InstantSource clock) {
        Expressions.Formula formula = ofResult;
        return formula == null
                ? cache.withLifetime(requireNonNull(fixed))
                : cache.withLifetime(value -> timeLeft(formula.evaluate(value), clock));
    }

    /** Reads what a lifetime's expression gave. */
    @SuppressWarnings("JavaUtilDate") // Applications have them.
    public static @Nullable Duration timeLeft(@Nullable Object given, InstantSource clock) {
        if (given == null || given instanceof Duration) {
            return (Duration) given;
        } else if (given instanceof Date date) {
            return timeLeft(Instant.ofEpochMilli(date.getTime()), clock);
        } else if (given instanceof LocalDateTime local) {
            return timeLeft(local.atZone(ZoneId.systemDefault()), clock);
        } else if (given instanceof TemporalAccessor time && time.isSupported(ChronoField.INSTANT_SECONDS)) {
            return Duration.between(clock.instant(), Instant.from(time));
        }
        throw new IllegalArgumentException(
                "its lifetime is a " + given.getClass().getName() + ", and not a Duration or a point in time");
    }
}
