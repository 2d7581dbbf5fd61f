package dev.cinnabar.spring.internal;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method, as one of its annotations sees it.
 *
 * @param declaration the method on which the annotation is written, which may be an interface's or a superclass's
 * @param owner the class or interface that the method is named after
 */
public record GuardedMethod(
        Method method, Method declaration, Class<?> owner, Class<? extends Annotation> annotationType) {
    /** The {@code beanClass} is the class of the object behind the guards, which for a repository is itself a proxy */
    public static GuardedMethod of(Method method, Class<?> beanClass, Annotation annotation) {
        Method declaration = annotationsOf(method).stream(annotation.annotationType())
                .filter(found -> found.synthesize().equals(annotation))
                .map(MergedAnnotation::getSource)
                .filter(Method.class::isInstance)
                .map(Method.class::cast)
                .findFirst()
                .orElse(method);
        return new GuardedMethod(method, declaration, ownerOf(method, beanClass), annotation.annotationType());
    }

    private static MergedAnnotations annotationsOf(Method method) {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
    }

    private static Class<?> ownerOf(Method method, Class<?> beanClass) {
        if (Proxy.isProxyClass(beanClass)) {
            return Arrays.stream(beanClass.getInterfaces())
                    .filter(method.getDeclaringClass()::isAssignableFrom)
                    .findFirst()
                    .orElse(method.getDeclaringClass());
        }
        // A lambda's class has another name in every process.
        return beanClass.isHidden() ? method.getDeclaringClass() : ClassUtils.getUserClass(beanClass);
    }

    /** The name of its lock, limit or results where the annotation gives none. Overloads add their parameter types. */
    public String name() {
        String name = owner.getName() + "." + method.getName();
        return !isOverloaded()
                ? name
                : Arrays.stream(method.getParameterTypes())
                        .map(Class::getTypeName)
                        .collect(Collectors.joining(",", name + "(", ")"));
    }

    /** The name that it had before it was overloaded, or while it was named after the interface that declares it. */
    public String shortName() {
        Class<?> declaring = method.getDeclaringClass();
        return (declaring.isInterface() ? declaring : owner).getName() + "." + method.getName();
    }

    private boolean isOverloaded() {
        ReflectionUtils.MethodFilter namesake = other ->
                other.getName().equals(method.getName()) && annotationsOf(other).isPresent(annotationType);
        return MethodIntrospector.selectMethods(owner, namesake).size() > 1;
    }
}
