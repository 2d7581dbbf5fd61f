package dev.cinnabar.spring.internal.cache;

import dev.cinnabar.spring.internal.CallerContext;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The extra state of a {@link CachedCall} if its method returns a future or a publisher, or is a suspend function. */
final class AsyncCachedCall {
    private static final Logger LOG = LoggerFactory.getLogger(AsyncCachedCall.class);
    private static final AtomicBoolean WARNED_OF_TENANT = new AtomicBoolean();

    final Suspensions suspensions = new Suspensions();
    private final CachedMethod method;

    /** The caller's tenant, kept in case the call continues on a thread that has none. */
    private final @Nullable String callersTenant;

    private final Map<String, CacheAccess> caches = new HashMap<>(2);
    private final List<CompletableFuture<?>> writes = new ArrayList<>(0);
    private final List<Runnable> onCancel = new ArrayList<>(0);
    private @Nullable CallerContext context;
    private volatile boolean lostItsTenant;
    private boolean cancelled;

    AsyncCachedCall(CachedMethod method, @Nullable String callersTenant) {
        this.method = method;
        this.callersTenant = callersTenant;
    }

    boolean mustNotBlock() {
        return EventLoops.mustNotBlock(method.result().suspends());
    }

    /** The cache as the call first saw it. Later the call may be on a thread with another tenant or key prefix. */
    CacheAccess cache(String name, Supplier<CacheAccess> source) {
        CacheAccess access = caches.get(name);
        if (access == null) {
            access = source.get().forTenant(callersTenant);
            caches.put(name, access);
        }
        return access;
    }

    /**
     * Captures the caller's context, so it must be called on the caller's thread. A method that is called on an event
     * loop does not block, and gets no thread of its own.
     */
    void leaveThread() {
        if (context == null) {
            context = new CallerContext(mustNotBlock() ? null : "cinnabar-load", method.decorators());
        }
    }

    /** Null while the call is on its caller's thread. */
    @Nullable
    CallerContext context() {
        return context;
    }

    /** Call it where the method is about to run. */
    void checkTenant(Method running) {
        lostItsTenant = caches.values().stream()
                .anyMatch(cache -> cache.tenant != null && !method.tenants().isCurrent(cache.tenant));
        if (lostItsTenant) {
            warnOfLostTenant(running);
        }
    }

    static void warnOfLostTenant(Method running) {
        if (!WARNED_OF_TENANT.getAndSet(true)) {
            LOG.warn(
                    "{} ran on a thread without its caller's tenant, so its result is not cached. A TaskDecorator bean can carry the tenant there",
                    running);
        }
    }

    /** Whether the result may be another tenant's. */
    boolean lostItsTenant() {
        return lostItsTenant;
    }

    /** The caller hears of the result only once this write has ended. */
    synchronized void awaitAtEnd(CompletionStage<?> write) {
        writes.add(write.toCompletableFuture());
    }

    synchronized CompletableFuture<?> writesDone() {
        CompletableFuture<?> all = CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new));
        writes.clear();
        return all;
    }

    void onCancel(Runnable action) {
        synchronized (this) {
            if (!cancelled) {
                onCancel.add(action);
                return;
            }
        }
        action.run();
    }

    void cancel() {
        synchronized (this) {
            cancelled = true;
        }
        onCancel.forEach(Runnable::run);
    }
}
