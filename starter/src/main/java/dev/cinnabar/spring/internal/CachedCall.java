package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * One call of a method with cache annotations. It is the thread's current call while Spring's interceptor runs, but not
 * while the method itself does, so that a cache can tell the interceptor from the application's own code.
 */
final class CachedCall implements MethodInvocation {
    private static final ThreadLocal<Slot> CURRENT = ThreadLocal.withInitial(Slot::new);

    private final MethodInvocation invocation;
    private final CachedMethod method;
    private final @Nullable Moment begun;
    private @Nullable List<OpenMiss> misses;
    private @Nullable List<Runnable> afterwards;
    private @Nullable Throwable failure;
    private boolean postponed;
    private boolean ended;

    private static final class Slot {
        @Nullable
        CachedCall call;
    }

    private record OpenMiss(Cache<?, ?> cache, Object key, Lookup<Object> miss) {}

    private CachedCall(MethodInvocation invocation, CachedMethod method) {
        this.invocation = invocation;
        this.method = method;
        begun = method.puts() || method.async() ? Moment.now() : null;
    }

    static @Nullable Object intercept(MethodInvocation call, CachedMethod method, MethodInterceptor springsInterceptor)
            throws Throwable {
        Class<?> type = call.getMethod().getReturnType();
        if (method.loadsInBackground() && !CompletionStage.class.isAssignableFrom(type)) {
            // Spring would read at once, and so take a lease for a publisher that nobody may subscribe to.
            ProxyMethodInvocation repeatable = (ProxyMethodInvocation) call;
            return AsyncResults.perSubscriber(
                    type, () -> new CachedCall(repeatable.invocableClone(), method).run(springsInterceptor));
        }
        return new CachedCall(call, method).run(springsInterceptor);
    }

    static @Nullable CachedCall current() {
        return CURRENT.get().call;
    }

    CachedMethod method() {
        return method;
    }

    /** When a method that may put began, which is before any transaction of its own. */
    @Nullable
    Moment begun() {
        return begun;
    }

    private @Nullable Object run(MethodInterceptor springsInterceptor) throws Throwable {
        Slot slot = CURRENT.get();
        CachedCall outer = slot.call;
        slot.call = this;
        try {
            Object result = springsInterceptor.invoke(this);
            return result != null && method.async() && (postponed || afterwards != null)
                    ? AsyncResults.whenDone(getMethod().getReturnType(), result, this::end)
                    : result;
        } catch (Exception e) {
            Object stale = e.equals(failure) ? staleValueAfter(e) : null;
            if (stale == null) {
                throw e;
            }
            return method.optional() ? Optional.of(stale) : stale;
        } finally {
            slot.call = outer;
            if (method.async()) {
                runAfterwards();
            } else if (misses != null || afterwards != null) {
                end();
            }
        }
    }

    /** Says that the cache will answer on another thread, which then runs the method. */
    void postpone() {
        postponed = true;
    }

    private void end() {
        closeMisses();
        runAfterwards();
    }

    private synchronized void closeMisses() {
        ended = true;
        if (misses != null) {
            misses.forEach(open -> open.miss.close());
        }
    }

    private void runAfterwards() {
        if (afterwards != null) {
            afterwards.forEach(Runnable::run);
        }
    }

    private @Nullable Object staleValueAfter(Exception e) {
        if (misses != null && !method.puts() && !method.async()) {
            for (OpenMiss open : misses) {
                if (open.miss instanceof Miss miss && miss.hasStaleValue()) {
                    return miss.staleValueAfter(e);
                }
            }
        }
        return null;
    }

    synchronized void missed(Cache<?, ?> cache, Object key, Lookup<Object> miss) {
        if (misses == null) {
            misses = new ArrayList<>(1);
        }
        misses.add(new OpenMiss(cache, key, miss));
        if (ended) {
            miss.close();
        }
    }

    /** The miss that a put of this key answers, or null if the put is a write. */
    synchronized @Nullable Lookup<Object> takeMiss(Cache<?, ?> cache, Object key) {
        for (int index = 0; misses != null && index < misses.size(); index++) {
            if (misses.get(index).cache.equals(cache) && misses.get(index).key.equals(key)) {
                return misses.remove(index).miss;
            }
        }
        return null;
    }

    void afterwards(Runnable action) {
        if (afterwards == null) {
            afterwards = new ArrayList<>(1);
        }
        afterwards.add(action);
    }

    @Override
    public @Nullable Object proceed() throws Throwable {
        Slot slot = CURRENT.get();
        CachedCall outer = slot.call;
        slot.call = null;
        try {
            // The application's aspects look for the invocation on their thread.
            return postponed ? ExposeInvocationInterceptor.INSTANCE.invoke(invocation) : invocation.proceed();
        } catch (Throwable e) {
            if (postponed) {
                // Spring would hand the caller its own wrapper of the exception.
                return AsyncResults.failed(getMethod().getReturnType(), e);
            }
            failure = e;
            throw e;
        } finally {
            slot.call = outer;
        }
    }

    @Override
    public Method getMethod() {
        return invocation.getMethod();
    }

    @Override
    public Object[] getArguments() {
        return invocation.getArguments();
    }

    @Override
    public @Nullable Object getThis() {
        return invocation.getThis();
    }

    @Override
    public AccessibleObject getStaticPart() {
        return invocation.getStaticPart();
    }
}
