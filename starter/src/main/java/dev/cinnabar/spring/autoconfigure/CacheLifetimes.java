package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.cache.MethodLifetime;
import dev.cinnabar.toolkit.cache.CacheBuilder;
import dev.cinnabar.toolkit.cache.FrameworkCache;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Gives a cache its lifetimes. From weakest to strongest they come from Spring's settings for all caches, the starter's for
 * all, Spring's for this cache, and the starter's for this cache.
 */
record CacheLifetimes(
        CacheProperties defaults, SpringCacheSettings springs, Expressions expressions, InstantSource clock) {
    /** What the settings so far add up to. */
    private static final class Chosen {
        @Nullable
        Duration afterWrite;

        @Nullable
        Duration afterAccess;

        @Nullable
        BiFunction<Object, Object, @Nullable Duration> ofValue;

        @Nullable
        BiFunction<Object, Object, @Nullable Duration> idleOfValue;
    }

    /** @param own null if the starter's properties do not name the cache */
    void apply(CacheBuilder<Object, Object> builder, String name, @Nullable CacheProperties own, Section section) {
        Chosen chosen = new Chosen();
        boolean springsOwn = springs.hasOwnSettings(name);
        if (!springsOwn) {
            addSprings(chosen, name);
        }
        add(chosen, defaults, section);
        if (springsOwn) {
            addSprings(chosen, name);
        }
        if (own != null) {
            add(chosen, own, section);
        }
        section.apply("expire-after-write", chosen.afterWrite, time -> builder.expireAfterWrite(time));
        section.apply("expire-after-access", chosen.afterAccess, time -> builder.expireAfterAccess(time));
        if (chosen.ofValue != null) {
            builder.expireAfterWrite(chosen.ofValue);
        }
        if (chosen.idleOfValue != null) {
            builder.expireAfterAccess(chosen.idleOfValue);
        }
        Duration refresh =
                own != null && own.refreshAfterWrite() != null ? own.refreshAfterWrite() : defaults.refreshAfterWrite();
        section.apply("refresh-after-write", refresh, builder::refreshAfterWrite);
        boolean idles = chosen.afterAccess != null || chosen.idleOfValue != null;
        Duration longest =
                requireNonNullElse(chosen.afterWrite, idles ? FrameworkCache.FOREVER : Duration.ofMinutes(10));
        if (refresh != null && refresh.compareTo(longest) >= 0) {
            throw section.invalid("refresh-after-write", refresh, "It must be shorter than expire-after-write");
        }
    }

    private void addSprings(Chosen chosen, String name) {
        Duration time = springs.lifetime(name);
        var function = springs.lifetimeFunction(name);
        if (time == null && function == null) {
            return;
        }
        new Section("spring.cache.redis")
                .apply(
                        "time-to-live",
                        time,
                        given ->
                                Arguments.between("time-to-live", given, Duration.ofMillis(1), FrameworkCache.FOREVER));
        boolean idles = springs.countsFromRead(name);
        chosen.afterWrite = idles ? null : time;
        chosen.ofValue = idles ? null : function;
        chosen.afterAccess = idles ? time : null;
        chosen.idleOfValue = idles ? function : null;
    }

    private void add(Chosen chosen, CacheProperties settings, Section section) {
        if (Objects.equals(settings.neverExpire(), true)) {
            if (settings.expireAfterWrite() != null || settings.expireAfterAccess() != null) {
                throw section.invalid("never-expire", true, "Remove it, or expire-after-write and expire-after-access");
            }
            chosen.afterWrite = FrameworkCache.FOREVER;
            chosen.ofValue = null;
            chosen.afterAccess = null;
            chosen.idleOfValue = null;
        } else if (settings.neverExpire() != null && FrameworkCache.FOREVER.equals(chosen.afterWrite)) {
            chosen.afterWrite = null;
        }
        if (settings.expireAfterWrite() != null) {
            chosen.afterWrite = settings.expireAfterWrite();
            chosen.ofValue = null;
        }
        if (settings.expireAfterAccess() != null) {
            chosen.afterAccess = settings.expireAfterAccess();
            chosen.idleOfValue = null;
        }
        section.apply("lifetime-expression", settings.lifetimeExpression(), text -> {
            Expressions.Formula formula = expressions.parse(text, "key", "value");
            chosen.ofValue = (key, value) -> MethodLifetime.timeLeft(formula.evaluate(key, value), clock);
        });
    }
}
