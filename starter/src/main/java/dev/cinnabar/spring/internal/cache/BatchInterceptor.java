package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.CacheKeys;
import dev.cinnabar.spring.internal.CallerContext;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.transaction.PersistenceContexts;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.spring.internal.transaction.View;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.task.TaskDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Applies {@link CacheableBatch} to one method. */
record BatchInterceptor(
        SpringCache cache,
        BatchShape shape,
        @Nullable MethodLifetime lifetime,
        Tenants tenants,
        List<TaskDecorator> decorators)
        implements MethodInterceptor {

    /** Carries what the method threw through the cache, which passes it on to the callers that waited. */
    private static final class CheckedFailure extends RuntimeException {
        private static final long serialVersionUID = 1;

        CheckedFailure(Throwable cause) {
            super(cause);
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Class<?> asyncType = shape.result.asyncType();
        if (asyncType != null && Transaction.current() != null) {
            return call.proceed(); // Its load may end on another thread, after the transaction.
        }
        if (asyncType != null) {
            Map<Object, Object> ids = shape.idsByKey(call.getArguments(), CacheKeys::fromSpring);
            String tenant = tenants.ofCaller();
            ReactiveAdapter adapter = requireNonNull(AsyncResults.adapterOf(asyncType));
            Mono<Object> all =
                    Mono.defer(() -> getAsync(call, adapter, cache.access().forTenant(tenant), ids));
            return adapter.fromPublisher(
                    adapter.isMultiValue() ? all.flatMapIterable(values -> (Iterable<?>) values) : all);
        }
        CacheAccess access = cache.access();
        Map<Object, Object> ids = shape.idsByKey(call.getArguments(), access::keyOfSpring);
        try {
            return shape.assemble(
                    ids,
                    access.getAll(
                            access.view(shape.valueType, lifetime),
                            ids.keySet(),
                            missing -> shape.valuesByKey(proceed(call, missing, ids), missing, ids)));
        } catch (CheckedFailure e) {
            throw requireNonNull(e.getCause());
        }
    }

    private @Nullable Object proceed(ProxyMethodInvocation call, Collection<Object> missing, Map<Object, Object> ids) {
        try {
            // The application's aspects look for the invocation on their thread.
            return ExposeInvocationInterceptor.INSTANCE.invoke(
                    call.invocableClone(shape.withIds(call.getArguments(), missing, ids)));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new CheckedFailure(e);
        }
    }

    private Mono<Map<Object, Object>> loadAsync(
            ProxyMethodInvocation call, ReactiveAdapter adapter, List<Object> missing, Map<Object, Object> ids) {
        Flux<Object> loading = Mono.justOrEmpty(proceed(call, missing, ids)).flatMapMany(adapter::toPublisher);
        return (adapter.isMultiValue() ? loading.collectList().cast(Object.class) : loading.singleOrEmpty())
                .map(returned -> shape.valuesByKey(returned, missing, ids));
    }

    /** It takes no leases, so the method stays on its caller's thread unless that is an event loop. */
    private Mono<Object> getAsync(
            ProxyMethodInvocation call, ReactiveAdapter adapter, CacheAccess access, Map<Object, Object> ids) {
        View view = access.view(shape.valueType, lifetime);
        Map<Object, Object> plainKeys = new LinkedHashMap<>();
        ids.keySet().forEach(key -> plainKeys.put(key, access.keyOf(key)));
        Moment since = requireNonNull(PersistenceContexts.earliest(Moment.now()));
        CallerContext context =
                EventLoops.mustNotBlock(shape.result.suspends()) ? new CallerContext(null, decorators) : null;
        Mono<Map<Object, @Nullable Object>> cached = context != null
                ? Mono.fromFuture(view.cache().peekAllAsync(plainKeys.values()))
                : Mono.just(view.cache().peekAll(plainKeys.values()));
        return cached.flatMap(hits -> {
            Map<Object, @Nullable Object> values = new HashMap<>();
            List<Object> missing = new ArrayList<>();
            plainKeys.forEach((key, plainKey) -> {
                values.put(key, hits.get(plainKey));
                if (!hits.containsKey(plainKey)) {
                    missing.add(key);
                }
            });
            if (missing.isEmpty()) {
                return Mono.just(shape.assemble(ids, values));
            }
            AtomicBoolean keptTenant = new AtomicBoolean();
            // All parts are called now, on this thread. Otherwise each would run on the thread that completed the part
            // before.
            List<Mono<Map<Object, Object>>> parts = new ArrayList<>();
            Supplier<Object> load = () -> {
                keptTenant.set(access.tenant == null || tenants.isCurrent(access.tenant));
                Arguments.batches(missing).forEach(some -> parts.add(loadAsync(call, adapter, some, ids)));
                return parts;
            };
            return (context == null ? Mono.fromSupplier(load) : Mono.fromFuture(context.submit(load::get)))
                    .onErrorMap(CheckedFailure.class, Throwable::getCause)
                    .flatMapMany(called -> Flux.concat(parts))
                    .collectList()
                    .flatMap(loaded -> {
                        loaded.forEach(values::putAll);
                        if (!keptTenant.get()) {
                            AsyncCachedCall.warnOfLostTenant(call.getMethod());
                            return Mono.just(shape.assemble(ids, values));
                        }
                        CompletableFuture<?>[] fills = missing.stream()
                                .map(key -> access.miss(view, requireNonNull(plainKeys.get(key)), null, since, null)
                                        .fillAsync(values.get(key)))
                                .toArray(CompletableFuture<?>[]::new);
                        return Mono.fromFuture(CompletableFuture.allOf(fills), true)
                                .thenReturn(shape.assemble(ids, values));
                    });
        });
    }
}
