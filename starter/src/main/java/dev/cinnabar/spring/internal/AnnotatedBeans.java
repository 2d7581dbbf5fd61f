package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.QueueListener;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.Worker;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Checks the starter's annotations when the application starts, and runs the queue listeners while it is running. */
public final class AnnotatedBeans
        implements BeanPostProcessor, SmartInitializingSingleton, SmartLifecycle, DisposableBean {
    private final ConfigurableListableBeanFactory beans;
    private final Map<Class<?>, Set<Method>> methods = new ConcurrentHashMap<>();
    private final Map<String, Class<?>> unchecked = new LinkedHashMap<>();
    private final List<Listener> listeners = new ArrayList<>();
    private final List<Worker> workers = new ArrayList<>();
    private boolean singletonsExist;
    private volatile boolean running;

    public AnnotatedBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
        if (!methods.computeIfAbsent(type, AnnotatedBeans::annotatedMethods).isEmpty()) {
            synchronized (this) {
                if (!singletonsExist) {
                    unchecked.put(name, type);
                }
            }
        }
        return bean;
    }

    private static Set<Method> annotatedMethods(Class<?> type) {
        if (type.getName().startsWith("org.springframework.")
                || !AnnotationUtils.isCandidateClass(type, QueueListener.class)) {
            return Set.of();
        }
        return MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter) method ->
                GuardAdvisor.isGuarded(method) || AnnotatedElementUtils.hasAnnotation(method, QueueListener.class));
    }

    /** Whether a bean of this class has to be created at the start, even if the application's beans are lazy. */
    public static boolean listens(Class<?> type) {
        return annotatedMethods(type).stream()
                .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, QueueListener.class));
    }

    @Override
    public void afterSingletonsInstantiated() {
        synchronized (this) {
            singletonsExist = true;
        }
        unchecked.forEach(
                (name, type) -> requireNonNull(methods.get(type)).forEach(method -> prepare(name, type, method)));
    }

    private void prepare(String beanName, Class<?> type, Method method) {
        if (GuardAdvisor.isGuarded(method)) {
            if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
                throw new IllegalStateException(
                        ClassUtils.getQualifiedMethodName(method)
                                + " is private, static or final, so Spring cannot apply @Locked, @RateLimited or @Idempotent to it");
            }
            var unused = beans.getBean(GuardAdvisor.class).guardsOf(method, type);
        }
        QueueListener settings = AnnotatedElementUtils.findMergedAnnotation(method, QueueListener.class);
        if (settings != null) {
            listeners.add(Methods.reading(
                    settings,
                    method,
                    () -> new Listener(
                            settings,
                            beans.getBean(beanName),
                            method,
                            beans.getBean(Cinnabar.class),
                            new Expressions(beans))));
        }
    }

    @Override
    public void start() {
        running = true;
        listeners.forEach(listener -> workers.add(listener.start()));
    }

    /** The workers close together, so that none takes messages while another finishes its last. */
    @Override
    public void stop() {
        CompletableFuture<?>[] closing = workers.stream()
                .map(worker -> CompletableFuture.runAsync(
                        worker::close, task -> new Thread(task, "cinnabar-listener-stop").start()))
                .toArray(CompletableFuture<?>[]::new);
        workers.clear();
        running = false;
        CompletableFuture.allOf(closing).join();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void destroy() {
        stop();
    }
}
