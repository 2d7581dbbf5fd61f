package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.CallerContext;
import dev.cinnabar.spring.internal.transaction.PersistenceContexts;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import reactor.core.publisher.Mono;

/**
 * One call of a method with cache annotations. It is the thread's current call while Spring's interceptor runs, but not
 * while the method itself does, so that a cache can tell the interceptor from the application's own code.
 */
public final class CachedCall implements MethodInvocation {
    private static final Logger LOG = LoggerFactory.getLogger(CachedCall.class);

    /** The holder is a class of the JDK, so that a container's idle threads do not keep the application's class loader. */
    private static final ThreadLocal<AtomicReference<@Nullable CachedCall>> CURRENT =
            ThreadLocal.withInitial(AtomicReference::new);

    private final MethodInvocation invocation;
    private final CachedMethod method;
    private final MethodInterceptor springsInterceptor;
    private final @Nullable Moment begun;

    /** Set in a second run of a call, in the background. */
    private final @Nullable Refresh refresh;

    private final @Nullable AsyncCachedCall async;

    private @Nullable List<OpenMiss> misses;
    private @Nullable List<Runnable> afterwards;
    private @Nullable Throwable failure;
    private boolean postponed;
    private boolean resumed;
    private boolean invoked;
    private boolean ended;

    private record OpenMiss(CacheAccess cache, Object key, Lookup<Object> miss) {}

    private CachedCall(
            MethodInvocation invocation,
            CachedMethod method,
            MethodInterceptor springsInterceptor,
            @Nullable Refresh refresh,
            @Nullable String callersTenant) {
        async = method.async() ? new AsyncCachedCall(method, callersTenant) : null;
        this.springsInterceptor = springsInterceptor;
        this.refresh = refresh;
        this.invocation = invocation;
        this.method = method;
        begun = method.puts() || method.async() ? PersistenceContexts.earliest(Moment.now()) : null;
    }

    public static @Nullable Object intercept(
            MethodInvocation call, CachedMethod method, MethodInterceptor springsInterceptor) throws Throwable {
        Class<?> type = call.getMethod().getReturnType();
        if (method.loadsInBackground()
                && !method.result().suspends()
                && !CompletionStage.class.isAssignableFrom(type)) {
            // Spring would read at once, and so take a lease for a publisher that nobody may subscribe to.
            ProxyMethodInvocation repeatable = (ProxyMethodInvocation) call;
            String tenant = method.tenants().ofCaller();
            return AsyncResults.perSubscriber(
                    type,
                    () -> new CachedCall(repeatable.invocableClone(), method, springsInterceptor, null, tenant).run());
        }
        String tenant = method.async() ? method.tenants().ofCaller() : null;
        return new CachedCall(call, method, springsInterceptor, null, tenant).run();
    }

    static @Nullable CachedCall current() {
        return CURRENT.get().getPlain();
    }

    CachedMethod method() {
        return method;
    }

    /** When a method that may put began, which is before any transaction of its own. */
    @Nullable
    Moment begun() {
        return begun;
    }

    /** Null unless the method is asynchronous. */
    @Nullable
    AsyncCachedCall async() {
        return async;
    }

    private @Nullable Object run() throws Throwable {
        if (async != null) {
            return runAsync(async);
        }
        try {
            return invokeSpring();
        } catch (Exception e) {
            Object stale = e.equals(failure) ? staleValueAfter(e) : null;
            if (stale == null) {
                throw e;
            }
            return method.result().optional() ? Optional.of(stale) : stale;
        } finally {
            if (misses != null || afterwards != null) {
                end();
            }
        }
    }

    private @Nullable Object invokeSpring() throws Throwable {
        var slot = CURRENT.get();
        CachedCall outer = slot.getPlain();
        slot.setPlain(this);
        try {
            return springsInterceptor.invoke(this);
        } finally {
            slot.setPlain(outer);
        }
    }

    private @Nullable Object runAsync(AsyncCachedCall state) throws Throwable {
        Object result;
        try {
            result = invokeOrSuspend(state);
        } catch (Throwable e) {
            end();
            throw e;
        }
        boolean isHit = method.loadsInBackground() && !postponed && !invoked;
        if (result == null || isHit) {
            return result;
        }
        // A suspend function's hit is a plain value.
        Object work = method.asyncType().isInstance(result) || !method.result().suspends() ? result : Mono.just(result);
        return AsyncResults.whenDone(
                method.asyncType(),
                work,
                () -> {
                    end();
                    return state.writesDone();
                },
                () -> {
                    state.cancel();
                    end();
                });
    }

    private @Nullable Object invokeOrSuspend(AsyncCachedCall state) throws Throwable {
        try {
            Object result = invokeSpring();
            runAfterwards();
            return result;
        } catch (Suspensions.Suspended e) {
            postponed = true;
            resumed = true;
            synchronized (this) {
                misses = null; // The next run notes them again.
                afterwards = null;
            }
            state.leaveThread();
            return AsyncResults.later(
                    method.asyncType(),
                    state.suspensions
                            .rewind()
                            .thenCompose(
                                    ready -> requireNonNull(state.context()).submit(() -> invokeOrSuspend(state))));
        }
    }

    /** Says that the cache answers with a future, and that Spring runs the method when that completes. */
    void postpone() {
        postponed = true;
    }

    @Nullable
    Refresh refresh() {
        return refresh;
    }

    boolean canRefreshInBackground() {
        return method.refreshesInBackground().get() && invocation instanceof ProxyMethodInvocation;
    }

    /** Each refresh has a new thread, which inherits what the caller's can pass on. The bound on loads limits them. */
    void refreshInBackground(Refresh due) {
        MethodInvocation again = ((ProxyMethodInvocation) invocation).invocableClone();
        var unused = new CallerContext("cinnabar-refresh", method.decorators()).submit(() -> {
            new CachedCall(again, method, springsInterceptor, due, null).runRefresh(due);
            return null;
        });
    }

    private void runRefresh(Refresh due) {
        try {
            AsyncResults.await(run());
        } catch (Throwable e) {
            if (due.isTaken()) {
                LOG.warn("Could not refresh a cached value of {}", getMethod(), e);
            }
        }
        if (!due.isTaken()) {
            if (method.refreshesInBackground().getAndSet(false)) {
                LOG.warn(
                        "The cache key of {} depends on its caller's thread, so from now on a caller refreshes it. A"
                                + " TaskDecorator bean can carry that state to the background",
                        getMethod());
            }
            due.abandon();
        }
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
        List<Runnable> actions = afterwards;
        if (actions != null) {
            actions.forEach(Runnable::run);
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

    synchronized void missed(CacheAccess cache, Object key, Lookup<Object> miss) {
        if (misses == null) {
            misses = new ArrayList<>(1);
        }
        misses.add(new OpenMiss(cache, key, miss));
        if (ended) {
            miss.close();
        }
    }

    /** The miss that a put of this key answers, or null if the put is a write. */
    synchronized @Nullable Lookup<Object> takeMiss(CacheAccess cache, Object key) {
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
        var slot = CURRENT.get();
        CachedCall outer = slot.getPlain();
        slot.setPlain(null);
        try {
            if (refresh != null && !refresh.isTaken()) {
                throw new IllegalStateException("The refresh came to another key");
            }
            invoked = true;
            CallerContext callersContext = async == null || resumed ? null : async.context();
            return callersContext != null
                    ? callersContext.run(this::proceedOnAnotherThread)
                    : postponed || refresh != null ? proceedOnAnotherThread() : proceedHere();
        } catch (Throwable e) {
            if (postponed) {
                // Spring would hand the caller its own wrapper of the exception.
                return AsyncResults.failed(method.asyncType(), e);
            }
            failure = e;
            throw e;
        } finally {
            slot.setPlain(outer);
        }
    }

    /** A guard or a subscriber may have brought an asynchronous call to a thread without its tenant. */
    private @Nullable Object proceedHere() throws Throwable {
        if (async != null) {
            async.checkTenant(getMethod());
        }
        return invocation.proceed();
    }

    /** The application's aspects look for the invocation on their thread. */
    private @Nullable Object proceedOnAnotherThread() throws Throwable {
        if (async != null) {
            async.checkTenant(getMethod());
        }
        return ExposeInvocationInterceptor.INSTANCE.invoke(invocation);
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
