package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.Tenants;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.task.TaskDecorator;

/**
 * What the caches need to know of an annotated method.
 *
 * @param valueType what Spring caches of the result, which is the content of an Optional, a future or a publisher
 * @param puts whether it has {@code @CachePut}
 * @param refreshesInBackground whether the call can be run again on another thread. It is turned off when that run
 *     comes to another key.
 * @param decorators the application's, which carry its thread-locals to another thread
 * @param loadsInBackground whether it is asynchronous and only reads one cache. Spring asks no further cache once one has
 *     promised an answer.
 */
public record CachedMethod(
        Type valueType,
        CachedResult result,
        @Nullable MethodLifetime lifetime,
        Tenants tenants,
        boolean puts,
        boolean loadsInBackground,
        AtomicBoolean refreshesInBackground,
        List<TaskDecorator> decorators) {
    public static CachedMethod of(
            Method method,
            Class<?> targetClass,
            @Nullable CacheOperationSource source,
            List<TaskDecorator> decorators,
            Expressions expressions) {
        Collection<CacheOperation> operations =
                requireNonNullElse(source == null ? null : source.getCacheOperations(method, targetClass), List.of());
        boolean readsOneCache = operations.size() == 1
                && operations.iterator().next() instanceof CacheableOperation only
                && only.getCacheNames().size() == 1;
        boolean puts = operations.stream().anyMatch(CachePutOperation.class::isInstance);
        CachedResult result = CachedResult.of(method, targetClass);
        return new CachedMethod(
                CachedResult.viewType(result.valueType()),
                result,
                MethodLifetime.of(method, targetClass, expressions),
                expressions.tenants,
                puts,
                readsOneCache
                        && result.asyncType() != null
                        && (result.suspends() || AsyncResults.adapterOf(method.getReturnType()) != null),
                new AtomicBoolean(readsOneCache && !result.suspends()),
                decorators);
    }

    boolean async() {
        return result.asyncType() != null;
    }

    Class<?> asyncType() {
        return requireNonNull(result.asyncType());
    }
}
