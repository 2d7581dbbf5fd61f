package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.toolkit.sale.Reservation;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;

/** Tells an ahead-of-time build which resources, and which classes other than the application's, are reached by name. */
final class CinnabarRuntimeHints implements RuntimeHintsRegistrar {
    private static final String INTERNAL = "dev.cinnabar.spring.internal.";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        // A star crosses folders in Spring 6, and does not in Spring 7. So each depth has a pattern.
        hints.resources()
                .registerPattern("dev/cinnabar/toolkit/*/*.lua")
                .registerPattern("dev/cinnabar/toolkit/*/*/*.lua")
                .registerPattern("dev/cinnabar/binlog/*.lua");

        ReflectionHints reflection = hints.reflection();
        Stream.of(RedisClient.class, RedisClusterClient.class, SimpleKey.class)
                .forEach(type -> reflection.registerType(type, MemberCategory.DECLARED_FIELDS));
        Stream.of(
                        INTERNAL + "Expressions$Root",
                        INTERNAL + "HttpRequests$ReactiveRequest",
                        "io.lettuce.core.ClientOptions$ReauthenticateBehavior",
                        "io.lettuce.core.RedisCredentialsProvider",
                        "io.lettuce.core.SslVerifyMode",
                        "org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration",
                        "org.springframework.security.concurrent.DelegatingSecurityContextRunnable",
                        "sun.reflect.ReflectionFactory")
                .forEach(name -> reflection.registerTypeIfPresent(
                        loader, name, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS, MemberCategory.INVOKE_PUBLIC_METHODS));

        BindingReflectionHintsRegistrar json = new BindingReflectionHintsRegistrar();
        json.registerReflectionHints(reflection, Reservation.class);
        if (ClassUtils.isPresent("jakarta.servlet.http.HttpServletResponse", loader)) {
            json.registerReflectionHints(
                    reflection, ClassUtils.resolveClassName(INTERNAL + "idempotency.RenderedResponse", loader));
        }
        if (ClassUtils.isPresent("org.springframework.http.ResponseEntity", loader)) {
            json.registerReflectionHints(
                    reflection, ClassUtils.resolveClassName(INTERNAL + "idempotency.StoredResponse", loader));
        }
    }
}
