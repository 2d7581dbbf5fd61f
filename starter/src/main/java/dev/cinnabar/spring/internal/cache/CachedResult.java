package dev.cinnabar.spring.internal.cache;

import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Methods;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/**
 * What a cached method returns.
 *
 * @param valueType the content of an Optional, a future, a publisher or a suspend function. A Flux holds a list.
 * @param asyncType the future or publisher that advice sees, which for a suspend function is a Mono; null if there is none
 */
public record CachedResult(
        ResolvableType valueType,
        boolean optional,
        @Nullable Class<?> asyncType,
        boolean suspends) {
    static CachedResult of(Method method, Class<?> targetClass) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            ResolvableType result = ResolvableType.forMethodParameter(
                            method, method.getParameterCount() - 1, targetClass)
                    .getGeneric();
            // Kotlin declares a Continuation<? super T>.
            ResolvableType value = result.getType() instanceof WildcardType open && open.getLowerBounds().length == 1
                    ? ResolvableType.forType(GenericTypeResolver.resolveType(open.getLowerBounds()[0], targetClass))
                    : result;
            return AsyncResults.adapterOf(value.toClass()) == null
                    ? new CachedResult(value, false, Mono.class, true)
                    : new CachedResult(ResolvableType.forClass(Object.class), false, null, true);
        }
        ResolvableType result = ResolvableType.forType(Methods.resultType(method, targetClass));
        Class<?> raw = result.toClass();
        ReactiveAdapter reactive = AsyncResults.adapterOf(raw);
        ResolvableType value = reactive != null || raw == Optional.class ? result.getGeneric() : result;
        if (reactive != null && reactive.isMultiValue()) {
            value = ResolvableType.forClassWithGenerics(List.class, value);
        }
        return new CachedResult(value, raw == Optional.class, reactive == null ? null : raw, false);
    }

    /** Whether the method returns a future or a publisher, or is a suspend function. */
    public static boolean isAsync(Method method, Class<?> targetClass) {
        return of(method, targetClass).asyncType() != null;
    }

    /** The type of a cache's view for such values. */
    static Type viewType(ResolvableType value) {
        Type type = value.resolve() == null ? Object.class : value.getType();
        if (type instanceof WildcardType open) {
            type = open.getUpperBounds()[0];
        }
        return type instanceof Class<?> plain ? ClassUtils.resolvePrimitiveIfNecessary(plain) : type;
    }
}
