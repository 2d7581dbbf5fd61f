package dev.cinnabar.spring.internal.guard;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.ReactorContext;
import dev.cinnabar.spring.internal.Tenants;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A method that returns a future or a publisher, or suspends. Its guards see each of those as a Flux. Inside a proxy, Spring
 * turns a suspend function into a method that returns a Mono, or a Flux if its result is a Flow.
 *
 * @param valueType of what a call gives in the end: a list, if it gives many values
 * @param hasOwnThread whether {@code @Async} has given the call a thread, on which the body expects to run
 */
public record AsyncMethod(ReactiveAdapter adapter, Type valueType, boolean hasOwnThread) {
    private static final boolean SPRING_ADAPTS_COROUTINES = KotlinDetector.isKotlinReflectPresent()
            && ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", AsyncMethod.class.getClassLoader());

    /** Null for any other method, and for one whose result cannot be made from a publisher. */
    public static @Nullable AsyncMethod of(Method method, Class<?> targetClass) {
        boolean hasOwnThread = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(targetClass, Async.class);
        if (KotlinDetector.isSuspendingFunction(method)) {
            return SPRING_ADAPTS_COROUTINES ? suspending(method, targetClass) : null;
        }
        Class<?> declared = method.getReturnType();
        ReactiveAdapter adapter = AsyncResults.adapterOf(declared);
        if (adapter == null
                || (adapter.getReactiveType() != declared && declared != CompletableFuture.class)
                || declared.getName().equals("kotlinx.coroutines.Deferred")) {
            return null;
        }
        return new AsyncMethod(adapter, valueIn(Methods.resultType(method, targetClass), adapter), hasOwnThread);
    }

    private static AsyncMethod suspending(Method method, Class<?> targetClass) {
        MethodParameter result = new MethodParameter(method, -1);
        Type type = GenericTypeResolver.resolveType(result.getGenericParameterType(), targetClass);
        if (result.getParameterType().getName().equals("kotlinx.coroutines.flow.Flow")) {
            ReactiveAdapter flux = requireNonNull(AsyncResults.adapterOf(Flux.class));
            return new AsyncMethod(flux, valueIn(type, flux), false);
        }
        return new AsyncMethod(
                requireNonNull(AsyncResults.adapterOf(Mono.class)),
                type instanceof Class<?> plain ? boxed(plain) : type,
                false);
    }

    private static Class<?> boxed(Class<?> type) {
        return type == void.class ? Object.class : ClassUtils.resolvePrimitiveIfNecessary(type);
    }

    private static Type valueIn(Type container, ReactiveAdapter adapter) {
        ResolvableType value = ResolvableType.forType(container).getGeneric();
        if (value.resolve() == null) {
            value = ResolvableType.forClass(Object.class);
        }
        return (adapter.isMultiValue() ? ResolvableType.forClassWithGenerics(List.class, value) : value).getType();
    }

    public boolean isFuture() {
        return adapter.getReactiveType() == CompletionStage.class;
    }

    public boolean hasManyValues() {
        return adapter.isMultiValue();
    }

    Publisher<Object> valuesOf(@Nullable Object result) {
        if (result == null) {
            return Flux.empty();
        }
        return result instanceof CompletionStage<?> stage
                ? Mono.fromFuture(stage.toCompletableFuture(), true)
                : adapter.toPublisher(result);
    }

    /** A future's guards start now, and a publisher's anew for each subscriber. */
    @SuppressWarnings("FutureReturnValueIgnored") // It goes to the caller, as the method's own would.
    public Object invoke(Guard guards, MethodInvocation invocation, List<TaskDecorator> decorators, Tenants tenants) {
        String caller = tenants.ofCaller();
        if (isFuture()) {
            return start(guards, new AsyncCall(this, invocation, ReactorContext.current(), decorators, caller));
        }
        Flux<Object> values = Flux.deferContextual(context -> {
            String subscriber = tenants.ofCaller();
            return new AsyncCall(this, invocation, context, decorators, subscriber != null ? subscriber : caller)
                    .through(guards);
        });
        return adapter.fromPublisher(hasManyValues() ? values : values.singleOrEmpty());
    }

    /** Cancelling a future does not stop the work behind it, so once that has begun the guards last until it ends. */
    private static CompletableFuture<Object> start(Guard guards, AsyncCall call) {
        CompletableFuture<Object> result = new CompletableFuture<>();
        Disposable guarded = Flux.defer(() -> call.through(guards))
                .singleOrEmpty()
                .contextWrite(call.context())
                .subscribe(result::complete, result::completeExceptionally, () -> result.complete(null));
        var unused = result.whenComplete((value, failure) -> {
            if (call.forestall()) {
                guarded.dispose();
            }
        });
        return result;
    }
}
