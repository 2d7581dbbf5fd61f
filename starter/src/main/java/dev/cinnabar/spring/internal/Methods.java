package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNullElse;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanExpressionException;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.ExpressionException;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Facts about annotated methods. */
public final class Methods {
    /** By name, since an application may have neither Spring MVC nor Kotlin. */
    private static final Set<String> DEFERRED_RESULTS = Set.of(
            "java.util.concurrent.Callable",
            "kotlinx.coroutines.Deferred",
            "kotlinx.coroutines.flow.Flow",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask");

    private Methods() {}

    public static Type resultType(Method method, Class<?> targetClass) {
        Type specific = GenericTypeResolver.resolveType(
                AopUtils.getMostSpecificMethod(method, targetClass).getGenericReturnType(), targetClass);
        // A repository's interface names the types that Spring's shared implementation leaves open.
        ResolvableType resolved = ResolvableType.forType(specific);
        boolean open = resolved.resolve() == null || resolved.hasUnresolvableGenerics();
        return open && method.getDeclaringClass().isInterface() ? method.getGenericReturnType() : specific;
    }

    /** For an annotation that must know when the method's work ends. */
    public static void requireKnownEnd(Method method, boolean isAdapted) {
        if (isAdapted) {
            return;
        } else if (KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException(
                    "it is a suspend function, for which Spring needs kotlinx-coroutines-reactor and kotlin-reflect");
        }
        requireSynchronous(method);
    }

    /** For a method that the starter calls itself, and whose result it gives to {@link AsyncResults#await}. */
    public static void requireAwaitable(Method method, Class<?> owner) {
        if (AsyncResults.adapterOf(method.getReturnType()) != null && !KotlinDetector.isSuspendingFunction(method)) {
            return;
        }
        requireSynchronous(method);
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(owner, Async.class)) {
            throw new IllegalArgumentException(
                    "it is @Async, so its work would go on after it has returned. Remove that, or return a CompletableFuture");
        }
    }

    private static void requireSynchronous(Method method) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException(
                    "it is a suspend function, so its work could go on after it has returned. Annotate a blocking function");
        }
        Class<?> result = method.getReturnType();
        if (Future.class.isAssignableFrom(result)
                || AsyncResults.adapterOf(result) != null
                || DEFERRED_RESULTS.contains(result.getName())) {
            throw new IllegalArgumentException(
                    "it returns a " + result.getSimpleName() + ", so its work could go on after it has returned");
        }
    }

    /** From the target's method or, as for a repository, from the interface that was called. */
    public static <A extends Annotation> @Nullable A annotation(Method method, Class<?> targetClass, Class<A> type) {
        A own = AnnotatedElementUtils.findMergedAnnotation(AopUtils.getMostSpecificMethod(method, targetClass), type);
        return own != null ? own : AnnotatedElementUtils.findMergedAnnotation(method, type);
    }

    /** Reads an annotation, and says where it is if it cannot be used. */
    public static <T> T reading(Annotation annotation, Method method, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException | ExpressionException | BeanExpressionException e) {
            // Spring's own message for a #{...} does not say what is wrong with it.
            Throwable reason = e instanceof BeanExpressionException ? requireNonNullElse(e.getCause(), e) : e;
            throw new IllegalStateException(
                    "Cannot use @" + annotation.annotationType().getSimpleName() + " on "
                            + ClassUtils.getQualifiedMethodName(method) + ": " + reason.getMessage(),
                    e);
        }
    }
}
