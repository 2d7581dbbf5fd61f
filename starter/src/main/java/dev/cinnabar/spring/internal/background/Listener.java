package dev.cinnabar.spring.internal.background;

import dev.cinnabar.spring.QueueListener;
import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.Message;
import dev.cinnabar.toolkit.queue.Worker;
import dev.cinnabar.toolkit.queue.WorkerBuilder;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;
import reactor.core.Exceptions;

/** A method with {@link QueueListener}. It is called through the bean's proxy, so that its other annotations apply. */
final class Listener {
    final String queue;
    private final Object bean;
    private final Method method;
    private final WorkerBuilder<?> worker;
    private final boolean takesList;
    private final boolean takesMessage;
    private final int batchSize;

    // Guarded by this. The worker is made when the listener first runs unpaused.
    private boolean paused;
    private @Nullable Duration graceWhileRunning;
    private @Nullable Worker started;

    Listener(QueueListener settings, Object bean, Method declared, Cinnabar cinnabar, Expressions expressions) {
        Methods.requireAwaitable(declared, AopProxyUtils.ultimateTargetClass(bean));
        if (declared.getParameterCount() != 1) {
            throw new IllegalArgumentException("it must have one parameter, for the message");
        }
        this.bean = bean;
        method = AopUtils.selectInvocableMethod(declared, bean.getClass());
        ReflectionUtils.makeAccessible(method);
        ResolvableType type = ResolvableType.forType(GenericTypeResolver.resolveType(
                declared.getGenericParameterTypes()[0], AopProxyUtils.ultimateTargetClass(bean)));
        takesList = !settings.batchSize().isEmpty();
        batchSize = takesList ? expressions.number("batchSize", settings.batchSize()) : 1;
        if (takesList && (type.toClass() != List.class || batchSize < 1)) {
            throw new IllegalArgumentException("batchSize must be at least 1, and needs a List as the parameter");
        }
        type = takesList ? type.getGeneric() : type;
        takesMessage = type.toClass() == Message.class;
        type = takesMessage ? type.getGeneric() : type;
        if (type.resolve() == null) {
            throw new IllegalArgumentException("its parameter must name the messages' type");
        }
        queue = expressions.text(settings.value());
        paused = !expressions.flag("autoStartup", settings.autoStartup());
        worker = cinnabar.queue(queue, cinnabar.internal().codecs().forType(type.getType()))
                .worker()
                .concurrency(expressions.number("concurrency", settings.concurrency()))
                .maxAttempts(expressions.number("maxAttempts", settings.maxAttempts()))
                .backoff(
                        expressions.duration("backoff", settings.backoff()),
                        expressions.duration("maxBackoff", settings.maxBackoff()))
                .visibilityTimeout(expressions.duration("visibilityTimeout", settings.visibilityTimeout()));
    }

    synchronized void start(Duration grace) {
        graceWhileRunning = grace;
        setPaused(paused);
    }

    synchronized void setPaused(boolean pause) {
        paused = pause;
        if (started == null) {
            started = pause || graceWhileRunning == null ? null : newWorker(graceWhileRunning);
        } else if (pause) {
            started.pause();
        } else {
            started.resume();
        }
    }

    synchronized boolean isPaused() {
        return paused;
    }

    /** Waits for running handlers, which may themselves pause a listener. */
    void stop() {
        Worker stopping;
        synchronized (this) {
            stopping = started;
            started = null;
            graceWhileRunning = null;
        }
        if (stopping != null) {
            stopping.close();
        }
    }

    private Worker newWorker(Duration grace) {
        return worker.shutdownGrace(grace)
                .startBatches(
                        batchSize,
                        batch -> call(
                                takesList ? batch.stream().map(this::argument).toList() : argument(batch.get(0))));
    }

    private Object argument(Message<?> message) {
        return takesMessage ? message : message.value();
    }

    private void call(Object argument) throws Exception {
        try {
            AsyncResults.await(method.invoke(bean, argument));
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
        } catch (RuntimeException e) { // Reactor wraps a checked failure, whose own text belongs in a dead letter.
            ReflectionUtils.rethrowException(Exceptions.unwrap(e));
        }
    }
}
