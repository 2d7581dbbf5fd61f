package dev.cinnabar.spring.internal.advice;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.Locked;
import dev.cinnabar.spring.RateLimited;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.PerMethod;
import dev.cinnabar.spring.internal.guard.AsyncMethod;
import dev.cinnabar.spring.internal.guard.Guard;
import dev.cinnabar.spring.internal.guard.LockGuard;
import dev.cinnabar.spring.internal.guard.RateGuard;
import dev.cinnabar.spring.internal.idempotency.IdempotencyGuard;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.limit.RateLimiters;
import dev.cinnabar.toolkit.lock.Locks;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/** Applies {@link RateLimited}, {@link Idempotent} and {@link Locked}, in that order, outside caches and transactions. */
@SuppressWarnings("serial") // Spring's advisors are Serializable, but a proxy with a live connection is not.
public final class GuardAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final List<Class<? extends Annotation>> ANNOTATIONS =
            List.of(Locked.class, Idempotent.class, RateLimited.class, RateLimited.All.class);

    private final ConfigurableBeanFactory beans;
    private final Expressions expressions;
    private final RateGuard.Buckets buckets = new RateGuard.Buckets();
    private final Map<String, Codecs> exactCodecs = new ConcurrentHashMap<>();
    private volatile boolean hasIdempotentMethods;

    public GuardAdvisor(ConfigurableBeanFactory beans) {
        this.beans = beans;
        expressions = new Expressions(beans);
        PerMethod<MethodInterceptor> guards = PerMethod.byTarget(
                (method, target) -> guardsOf(method, AopProxyUtils.ultimateTargetClass(target), target.getClass()));
        setAdvice((MethodInterceptor) call -> guards.of(call).invoke(call));
        setOrder(LOWEST_PRECEDENCE - 100);
        setClassFilter(type -> AnnotationUtils.isCandidateClass(type, ANNOTATIONS));
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return isGuarded(annotated(method, targetClass));
    }

    public static boolean isGuarded(Method method) {
        return ANNOTATIONS.stream().anyMatch(type -> AnnotatedElementUtils.hasAnnotation(method, type));
    }

    boolean hasIdempotentMethods() {
        return hasIdempotentMethods;
    }

    static Method annotated(Method method, Class<?> targetClass) {
        Method specific = AopUtils.getMostSpecificMethod(method, targetClass);
        return specific.equals(method) || isGuarded(specific) ? specific : method;
    }

    /** The {@code beanClass} differs from the target class if the guards are put around another proxy, as a repository is */
    public MethodInterceptor guardsOf(Method called, Class<?> targetClass, Class<?> beanClass) {
        Method method = annotated(called, targetClass);
        Class<?> owner = method.getDeclaringClass().isInterface() ? beanClass : targetClass;
        AsyncMethod async = AsyncMethod.of(method, targetClass);
        Guard chain = Guard.NONE;
        Locked locked = AnnotatedElementUtils.findMergedAnnotation(method, Locked.class);
        if (locked != null) {
            GuardedMethod guarded = GuardedMethod.of(method, owner, locked);
            chain = Methods.reading(
                    locked,
                    method,
                    () -> new LockGuard(locked, guarded, async, beans.getBean(Locks.class), expressions));
        }
        Idempotent idempotent = AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class);
        if (idempotent != null) {
            hasIdempotentMethods = true;
            Guard next = chain;
            GuardedMethod guarded = GuardedMethod.of(method, owner, idempotent);
            chain = Methods.reading(
                    idempotent,
                    method,
                    () -> new IdempotencyGuard(
                            idempotent,
                            guarded,
                            async,
                            targetClass,
                            beans,
                            () -> exactCodecsFor(guarded.owner()),
                            expressions,
                            next));
        }
        List<RateLimited> limits =
                List.copyOf(AnnotatedElementUtils.findMergedRepeatableAnnotations(method, RateLimited.class));
        for (int index = limits.size() - 1; index >= 0; index--) {
            Guard next = chain;
            RateLimited limit = limits.get(index);
            GuardedMethod guarded = GuardedMethod.of(method, owner, limit);
            String ownName = guarded.name() + (index == 0 ? "" : "#" + (index + 1));
            chain = Methods.reading(
                    limit,
                    method,
                    () -> new RateGuard(
                            limit, guarded, ownName, buckets, beans.getBean(RateLimiters.class), expressions, next));
        }
        if (async == null) {
            return chain;
        }
        Guard guards = chain;
        Supplier<List<TaskDecorator>> decorators = SingletonSupplier.of(
                () -> beans.getBeanProvider(TaskDecorator.class).orderedStream().toList());
        return call -> async.invoke(guards, call, decorators.get(), expressions.tenants);
    }

    /** A stored result may name the classes of the application's packages, and of its method's. */
    private Codecs exactCodecsFor(Class<?> owner) {
        List<String> packages = new ArrayList<>(
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
        String own = owner.getPackageName();
        boolean covered = own.isEmpty() || packages.stream().anyMatch(known -> (own + ".").startsWith(known + "."));
        if (!covered) {
            packages.add(own);
        }
        ClassLoader loader = requireNonNullElse(beans.getBeanClassLoader(), GuardAdvisor.class.getClassLoader());
        return exactCodecs.computeIfAbsent(covered ? "" : own, unused -> Codecs.exact(loader, packages));
    }
}
