package dev.cinnabar.spring.internal.background;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.QueueListener;
import dev.cinnabar.spring.ScheduledOnce;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.advice.GuardAdvisor;
import dev.cinnabar.toolkit.Cinnabar;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Checks the starter's annotations when the application starts, and finds the listeners and jobs. It is among the first
 * post-processors, so that it also sees the beans which others need, as those that a CachingConfigurer injects.
 */
public final class AnnotatedBeans implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final Map<Class<?>, Set<Method>> methods = new ConcurrentHashMap<>();
    private final Map<String, Class<?>> unchecked = new LinkedHashMap<>();
    private final List<Listener> listeners = new ArrayList<>();
    private final Map<String, ScheduledJob> jobs = new LinkedHashMap<>();
    private boolean singletonsExist;

    public AnnotatedBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        note(name, AopProxyUtils.ultimateTargetClass(bean));
        return bean;
    }

    private void note(String name, Class<?> type) {
        if (!methods.computeIfAbsent(type, AnnotatedBeans::annotatedMethods).isEmpty()) {
            synchronized (this) {
                if (!singletonsExist) {
                    unchecked.putIfAbsent(name, type);
                }
            }
        }
    }

    private static Set<Method> annotatedMethods(Class<?> type) {
        if (type.getName().startsWith("org.springframework.")
                || !AnnotationUtils.isCandidateClass(type, QueueListener.class)) {
            return Set.of();
        }
        return MethodIntrospector.selectMethods(
                type, (ReflectionUtils.MethodFilter) method -> GuardAdvisor.isGuarded(method)
                        || AnnotatedElementUtils.hasAnnotation(method, QueueListener.class)
                        || AnnotatedElementUtils.hasAnnotation(method, ScheduledOnce.class));
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
            // Lazy beans and prototypes are known by their declared types.
            Class<?> type = beans.containsSingleton(name) ? null : beans.getType(name, false);
            if (type != null) {
                note(name, ClassUtils.getUserClass(type));
            }
        }
        synchronized (this) {
            singletonsExist = true;
        }
        unchecked.forEach((name, type) -> {
            for (Method method : requireNonNull(methods.get(type))) {
                checkGuards(name, type, method);
                addListener(name, method);
                addJob(name, type, method);
            }
        });
        if (!jobs.isEmpty()
                && beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false).length == 0) {
            LoggerFactory.getLogger(AnnotatedBeans.class)
                    .warn("The jobs {} will not run without @EnableScheduling", jobs.keySet());
        }
    }

    private void checkGuards(String beanName, Class<?> type, Method method) {
        if (!GuardAdvisor.isGuarded(method)) {
            return;
        }
        String consequence = ", so Spring cannot apply @Locked, @RateLimited or @Idempotent to it";
        if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
            throw new IllegalStateException(
                    ClassUtils.getQualifiedMethodName(method) + " is private, static or final" + consequence);
        }
        Object bean = beans.getSingleton(beanName);
        if (type.isInstance(bean) && !AopUtils.isAopProxy(bean)) {
            throw new IllegalStateException(ClassUtils.getQualifiedMethodName(method)
                    + " belongs to a bean that was created too early to get a proxy" + consequence
                    + ". Make the post-processor that needs '" + beanName + "' inject it with @Lazy");
        }
        var unused = beans.getBean(GuardAdvisor.class).guardsOf(method, type, type);
    }

    private void addListener(String beanName, Method method) {
        QueueListener settings = AnnotatedElementUtils.findMergedAnnotation(method, QueueListener.class);
        // The proxy of a scoped bean is a singleton of its own, which listens for it.
        if (settings == null || ScopedProxyUtils.isScopedTarget(beanName)) {
            return;
        }
        listeners.add(Methods.reading(settings, method, () -> {
            if (!beans.isSingleton(beanName)) {
                throw new IllegalArgumentException("its bean is not a singleton");
            }
            return new Listener(
                    settings, beans.getBean(beanName), method, beans.getBean(Cinnabar.class), new Expressions(beans));
        }));
    }

    private void addJob(String beanName, Class<?> type, Method method) {
        ScheduledOnce settings = AnnotatedElementUtils.findMergedAnnotation(method, ScheduledOnce.class);
        if (settings == null || ScopedProxyUtils.isScopedTarget(beanName)) {
            return;
        }
        Methods.reading(settings, method, () -> {
            if (!beans.isSingleton(beanName)) {
                throw new IllegalArgumentException("its bean is not a singleton");
            }
            ScheduledJob job = new ScheduledJob(
                    settings,
                    beans.getBean(beanName),
                    GuardedMethod.of(method, type, settings),
                    beans.getBean(Cinnabar.class).jobs(),
                    new Expressions(beans));
            if (jobs.putIfAbsent(job.name, job) != null) {
                throw new IllegalArgumentException(
                        "another job has the name '" + job.name + "'. Give each a name of its own");
            }
            return job;
        });
    }

    Collection<ScheduledJob> jobs() {
        return jobs.values();
    }

    List<Listener> listeners() {
        return listeners;
    }
}
