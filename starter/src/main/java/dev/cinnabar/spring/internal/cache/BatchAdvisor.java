package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.CacheableBatch;
import dev.cinnabar.spring.CinnabarCacheManager;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.PerMethod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.task.TaskDecorator;

/** Applies {@link CacheableBatch}, just outside the method's transaction. */
@SuppressWarnings("serial") // Spring's advisors are Serializable, but a proxy with a live connection is not.
public final class BatchAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private final ConfigurableBeanFactory beans;
    private final Supplier<CinnabarCacheManager> manager;
    private final Expressions expressions;

    public BatchAdvisor(ConfigurableBeanFactory beans, Supplier<CinnabarCacheManager> manager) {
        this.beans = beans;
        this.manager = manager;
        expressions = new Expressions(beans);
        PerMethod<MethodInterceptor> interceptors = new PerMethod<>(this::interceptorOf);
        setAdvice((MethodInterceptor) call -> interceptors.of(call).invoke(call));
        setOrder(LOWEST_PRECEDENCE - 1);
        setClassFilter(type -> AnnotationUtils.isCandidateClass(type, CacheableBatch.class));
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return cacheNameOf(method, targetClass) != null;
    }

    /** Null if the method has no such annotation. */
    public static @Nullable String cacheNameOf(Method method, Class<?> targetClass) {
        CacheableBatch settings = Methods.annotation(method, targetClass, CacheableBatch.class);
        return settings == null ? null : settings.value();
    }

    /** Fails if the method's annotation cannot be used. */
    public MethodInterceptor interceptorOf(Method method, Class<?> targetClass) {
        CacheableBatch settings = requireNonNull(Methods.annotation(method, targetClass, CacheableBatch.class));
        CacheInterceptor spring = beans.getBeanProvider(CacheInterceptor.class).getIfUnique();
        if (spring == null) {
            return MethodInvocation::proceed; // Without @EnableCaching, nothing would evict the entries.
        }
        return Methods.reading(settings, method, () -> {
            if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
                throw new IllegalArgumentException("it is private, static or final");
            }
            CacheConfig shared = AnnotatedElementUtils.findMergedAnnotation(targetClass, CacheConfig.class);
            boolean usualKeys = (shared == null || shared.keyGenerator().isEmpty())
                    && spring.getKeyGenerator().getClass() == SimpleKeyGenerator.class;
            BatchShape shape = new BatchShape(settings, method, targetClass, usualKeys, expressions);
            if (settings.value().isBlank()
                    || !(manager.get().getCache(settings.value()) instanceof SpringCache cache)) {
                throw new IllegalArgumentException("there is no cache named '" + settings.value() + "'");
            }
            return new BatchInterceptor(
                    cache,
                    shape,
                    MethodLifetime.of(method, targetClass, expressions),
                    expressions.tenants,
                    beans.getBeanProvider(TaskDecorator.class).orderedStream().toList());
        });
    }
}
