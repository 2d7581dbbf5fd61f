package dev.cinnabar.spring.internal;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ExpressionException;
import org.springframework.util.ClassUtils;

/** Facts about annotated methods. */
final class Methods {
    private Methods() {}

    static Type resultType(Method method, Class<?> targetClass) {
        Type specific = GenericTypeResolver.resolveType(
                AopUtils.getMostSpecificMethod(method, targetClass).getGenericReturnType(), targetClass);
        // A repository's interface names the types that Spring's shared implementation leaves open.
        ResolvableType resolved = ResolvableType.forType(specific);
        boolean open = resolved.resolve() == null || resolved.hasUnresolvableGenerics();
        return open && method.getDeclaringClass().isInterface() ? method.getGenericReturnType() : specific;
    }

    static String name(Method method, Class<?> targetClass) {
        // A repository's target is a class of Spring's that all repositories share.
        Class<?> owner = method.getDeclaringClass().isInterface()
                ? method.getDeclaringClass()
                : ClassUtils.getUserClass(targetClass);
        return owner.getName() + "." + method.getName();
    }

    static void requireSynchronous(Method method) {
        Class<?> result = method.getReturnType();
        if (Future.class.isAssignableFrom(result) || AsyncResults.adapterOf(result) != null) {
            throw new IllegalArgumentException(
                    "it returns a " + result.getSimpleName() + ", so its work could go on after it has returned");
        }
    }

    /** Reads an annotation, and says where it is if it cannot be used. */
    static <T> T reading(Annotation annotation, Method method, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException | ExpressionException e) {
            throw new IllegalStateException(
                    "Cannot use @" + annotation.annotationType().getSimpleName() + " on "
                            + ClassUtils.getQualifiedMethodName(method) + ": " + e.getMessage(),
                    e);
        }
    }
}
