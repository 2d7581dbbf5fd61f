package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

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

    private static final class Slot {
        @Nullable
        CachedCall call;
    }

    private record OpenMiss(Cache<?, ?> cache, Object key, Lookup<Object> miss) {}

    CachedCall(MethodInvocation invocation, CachedMethod method) {
        this.invocation = invocation;
        this.method = method;
        begun = method.puts() || method.async() ? Moment.now() : null;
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

    @Nullable
    Object run(MethodInterceptor springsInterceptor) throws Throwable {
        Slot slot = CURRENT.get();
        CachedCall outer = slot.call;
        slot.call = this;
        try {
            return springsInterceptor.invoke(this);
        } catch (Exception e) {
            Object stale = e.equals(failure) ? staleValueAfter(e) : null;
            if (stale == null) {
                throw e;
            }
            return method.optional() ? Optional.of(stale) : stale;
        } finally {
            slot.call = outer;
            if (misses != null && !method.async()) {
                misses.forEach(open -> open.miss.close());
            }
            if (afterwards != null) {
                afterwards.forEach(Runnable::run);
            }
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
            return invocation.proceed();
        } catch (Throwable e) {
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
