package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.beans.BeanUtils;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ClassUtils;

/**
 * Carries a caller's thread-locals to a load that cannot run on its thread: the locale, the logging context, Spring
 * Security's context, inheritable thread-locals, and whatever the application's {@link TaskDecorator} beans carry.
 */
public final class CallerContext {
    private static final String SECURITY = "org.springframework.security.concurrent.DelegatingSecurityContextRunnable";
    private static final ClassLoader LOADER = CallerContext.class.getClassLoader();
    private static final @Nullable Constructor<?> WITH_SECURITY = ClassUtils.isPresent(SECURITY, LOADER)
            ? ClassUtils.getConstructorIfAvailable(ClassUtils.resolveClassName(SECURITY, LOADER), Runnable.class)
            : null;

    public interface Task {
        @Nullable
        Object run() throws Throwable;
    }

    private final Runnable decorated;
    private final LocaleContext locale;
    private final Map<String, String> logging = requireNonNullElse(MDC.getCopyOfContextMap(), Map.of());
    private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
    private final @Nullable Thread thread;
    private final CompletableFuture<Runnable> threadsWork = new CompletableFuture<>();
    private Runnable next = () -> {};

    /**
     * Creates the background thread now, on the caller's thread, though it may never start: inheritable thread-locals
     * are copied when a thread is created.
     *
     * @param threadName null for tasks that do not block, and run wherever they are given. A thread serves only one task.
     */
    public CallerContext(@Nullable String threadName, List<TaskDecorator> decorators) {
        Runnable chain = () -> next.run();
        for (TaskDecorator decorator : decorators) {
            chain = decorator.decorate(chain);
        }
        decorated = WITH_SECURITY == null ? chain : (Runnable) BeanUtils.instantiateClass(WITH_SECURITY, chain);
        // A web request's own locale context reads the request, which may have ended by then.
        locale = new SimpleTimeZoneAwareLocaleContext(
                LocaleContextHolder.getLocale(), LocaleContextHolder.getTimeZone());
        thread = threadName == null ? null : new Thread(() -> threadsWork.join().run(), threadName);
    }

    /** Returns what the task returns or throws. */
    public CompletableFuture<@Nullable Object> submit(Task task) {
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        if (thread == null) {
            runHere(task, result);
        } else {
            threadsWork.complete(() -> runHere(task, result));
            thread.setDaemon(true);
            thread.start();
        }
        return result;
    }

    /** The result is completed afterwards, so that what depends on it does not run with this context. */
    private void runHere(Task task, CompletableFuture<@Nullable Object> result) {
        CompletableFuture<@Nullable Object> outcome = new CompletableFuture<>();
        next = () -> {
            try {
                outcome.complete(task.run());
            } catch (Throwable e) {
                outcome.completeExceptionally(e);
            }
        };
        Thread current = Thread.currentThread();
        ClassLoader ownLoader = current.getContextClassLoader();
        LocaleContext ownLocale = LocaleContextHolder.getLocaleContext();
        Map<String, String> ownLogging = requireNonNullElse(MDC.getCopyOfContextMap(), Map.of());
        try {
            current.setContextClassLoader(classLoader);
            LocaleContextHolder.setLocaleContext(locale);
            MDC.setContextMap(logging);
            decorated.run();
            outcome.complete(null); // A decorator may have skipped the task.
        } catch (Throwable e) {
            outcome.completeExceptionally(e);
        } finally {
            current.setContextClassLoader(ownLoader);
            LocaleContextHolder.setLocaleContext(ownLocale);
            MDC.setContextMap(ownLogging);
        }
        var unused = outcome.handle(
                (value, failure) -> failure == null ? result.complete(value) : result.completeExceptionally(failure));
    }

    /** As {@link #submit}, but waits for the task. */
    @Nullable
    public Object run(Task task) throws Throwable {
        CompletableFuture<@Nullable Object> result = submit(task);
        Throwable failure =
                result.<@Nullable Throwable>handle((value, thrown) -> thrown).join();
        if (failure != null) {
            throw failure;
        }
        return result.join();
    }
}
