package dev.cinnabar.spring.internal;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.Locked;
import dev.cinnabar.spring.RateLimited;
import dev.cinnabar.toolkit.limit.RateLimiters;
import dev.cinnabar.toolkit.lock.Locks;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;

/** Applies {@link RateLimited}, {@link Idempotent} and {@link Locked}, in that order, outside caches and transactions. */
@SuppressWarnings("serial") // Spring's advisors are Serializable, but a proxy with a live connection is not.
public final class GuardAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final List<Class<? extends Annotation>> ANNOTATIONS =
            List.of(Locked.class, Idempotent.class, RateLimited.class, RateLimited.All.class);

    private final ConfigurableBeanFactory beans;
    private final Expressions expressions;

    public GuardAdvisor(ConfigurableBeanFactory beans) {
        this.beans = beans;
        expressions = new Expressions(beans);
        PerMethod<MethodInterceptor> guards = new PerMethod<>(this::guardsOf);
        setAdvice((MethodInterceptor) call -> guards.of(call).invoke(call));
        setOrder(LOWEST_PRECEDENCE - 100);
        setClassFilter(type -> AnnotationUtils.isCandidateClass(type, ANNOTATIONS));
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return isGuarded(annotated(method, targetClass));
    }

    static boolean isGuarded(Method method) {
        return ANNOTATIONS.stream().anyMatch(type -> AnnotatedElementUtils.hasAnnotation(method, type));
    }

    private static Method annotated(Method method, Class<?> targetClass) {
        Method specific = AopUtils.getMostSpecificMethod(method, targetClass);
        return specific.equals(method) || isGuarded(specific) ? specific : method;
    }

    MethodInterceptor guardsOf(Method called, Class<?> targetClass) {
        Method method = annotated(called, targetClass);
        String name = Methods.name(method, targetClass);
        MethodInterceptor chain = MethodInvocation::proceed;
        Locked locked = AnnotatedElementUtils.findMergedAnnotation(method, Locked.class);
        if (locked != null) {
            chain = Methods.reading(
                    locked, method, () -> new LockGuard(locked, method, name, beans.getBean(Locks.class), expressions));
        }
        Idempotent idempotent = AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class);
        if (idempotent != null) {
            MethodInterceptor next = chain;
            chain = Methods.reading(
                    idempotent,
                    method,
                    () -> new IdempotencyGuard(idempotent, method, targetClass, beans, expressions, next));
        }
        List<RateLimited> limits =
                List.copyOf(AnnotatedElementUtils.findMergedRepeatableAnnotations(method, RateLimited.class));
        for (int index = limits.size() - 1; index >= 0; index--) {
            MethodInterceptor next = chain;
            RateLimited limit = limits.get(index);
            String ownName = index == 0 ? name : name + "#" + (index + 1);
            chain = Methods.reading(
                    limit,
                    method,
                    () -> new RateGuard(limit, method, ownName, beans.getBean(RateLimiters.class), expressions, next));
        }
        return chain;
    }
}
