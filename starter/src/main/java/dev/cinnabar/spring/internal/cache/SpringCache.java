package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.cinnabar.spring.internal.cache.CacheAccess.Mode;
import dev.cinnabar.spring.internal.transaction.Hit;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.spring.internal.transaction.View;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.FrameworkCache.Lease;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * A toolkit cache behind Spring's interface. Spring reads and fills in two unrelated calls, and passes no type. The
 * {@link CachedCall} supplies the type and carries the lease from one to the other.
 */
public final class SpringCache implements org.springframework.cache.Cache {
    private final String name;
    private final Supplier<CacheAccess> source;

    /** Set in the copy that serves one call of an asynchronous method, whose result comes on another thread. */
    private final @Nullable CachedCall boundCall;

    private final @Nullable CacheAccess boundAccess;

    /**
     * Whether a wrapper has kept this copy and uses it for other calls. Those must not be treated as {@link
     * #boundCall}.
     */
    private volatile boolean reused;

    /** @param source is asked at each use, as a tenant or a key prefix may depend on the caller */
    public SpringCache(String name, Supplier<CacheAccess> source) {
        this(name, source, null, null);
    }

    private SpringCache(
            String name,
            Supplier<CacheAccess> source,
            @Nullable CachedCall boundCall,
            @Nullable CacheAccess boundAccess) {
        this.name = name;
        this.source = source;
        this.boundCall = boundCall;
        this.boundAccess = boundAccess;
    }

    public SpringCache forCurrentCall() {
        CachedCall call = CachedCall.current();
        AsyncCachedCall async = call == null ? null : call.async();
        return async == null ? this : new SpringCache(name, source, call, async.cache(name, source));
    }

    public <K, V> Cache<K, V> toolkitView(Type valueType) {
        return new ToolkitView<>(source, name, valueType);
    }

    public boolean clearTenant(String tenant) {
        return source.get().clearTenant(tenant);
    }

    private @Nullable CachedCall call() {
        return boundCall == null || reused ? CachedCall.current() : boundCall;
    }

    /** As {@link #call}, for what Spring does before it runs a method. */
    private @Nullable CachedCall readingCall() {
        if (boundCall != null && !boundCall.equals(CachedCall.current())) {
            reused = true;
        }
        return call();
    }

    CacheAccess access() {
        return boundAccess == null || reused ? source.get() : boundAccess;
    }

    /** Null unless this copy serves a call of an asynchronous method. */
    private @Nullable AsyncCachedCall async() {
        return boundCall == null || reused ? null : boundCall.async();
    }

    private static View viewFor(CacheAccess access, @Nullable CachedCall call) {
        return call == null
                ? access.byHand()
                : access.view(call.method().valueType(), call.method().lifetime());
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public Cache<Object, Object> getNativeCache() {
        return toolkitView(Object.class);
    }

    private static Lookup<Object> read(CacheAccess access, @Nullable CachedCall call, Object key, Mode mode) {
        Object plainKey = access.keyOfSpring(key);
        Refresh refresh = call == null ? null : call.refresh();
        return refresh != null
                ? refresh.read(access, plainKey)
                : unlessRefreshed(access.read(viewFor(access, call), plainKey, mode), call);
    }

    /** Turns a miss that is only a refresh into a hit, if the call can be run again in the background. */
    private static Lookup<Object> unlessRefreshed(Lookup<Object> found, @Nullable CachedCall call) {
        if (call != null && found instanceof Miss miss && miss.isRefresh() && call.canRefreshInBackground()) {
            call.refreshInBackground(miss.toRefresh());
            return new Hit(miss.value());
        }
        return found;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        CachedCall call = readingCall();
        CacheAccess access = access();
        AsyncCachedCall async = async();
        Lookup<Object> found;
        if (call == null || async == null || call.refresh() != null) {
            found = read(access, call, key, call != null && call.async() == null ? Mode.LOAD : Mode.PEEK);
        } else if (waitsInBackground(call)) {
            found = async.suspensions.step(() -> readWithoutWaiting(access, call, async, key));
        } else {
            found = async.suspensions.step(() -> async.mustNotBlock()
                    ? access.peekAsync(viewFor(access, call), access.keyOfSpring(key))
                    : completedFuture(read(access, call, key, Mode.PEEK)));
        }
        return wrap(found, access, call, key);
    }

    private static @Nullable ValueWrapper wrap(
            Lookup<Object> found, CacheAccess access, @Nullable CachedCall call, Object key) {
        if (found.isHit()) {
            return new SimpleValueWrapper(found.value());
        } else if (call != null) {
            call.missed(access, key, found);
        }
        return null;
    }

    @Override
    @SuppressWarnings("unchecked") // The value was checked.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        CacheAccess access = source.get();
        Object plainKey = access.keyOfSpring(key);
        View usual = access.byHand();
        View asked = type == null || type.isAssignableFrom(usual.rawType()) ? usual : access.view(type);
        Lookup<Object> found = access.read(asked, plainKey, Mode.PEEK);
        if (found.isHit() || asked.equals(usual)) {
            return (T) found.value();
        }
        // To a view, an entry of another type is a miss. Spring's contract asks for an exception.
        Object value = access.read(usual, plainKey, Mode.PEEK).value();
        if (value != null && !asked.rawType().isInstance(value)) {
            throw new IllegalStateException("The cache " + name + " holds a "
                    + value.getClass().getName() + " for this key, and not a "
                    + asked.rawType().getName());
        }
        return (T) value;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The caller says what the cache holds, which may be null.
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        CachedCall call = readingCall();
        try (Lookup<Object> found = read(access(), call, key, Mode.LOAD)) {
            if (found.isHit()) {
                return (T) found.value();
            }
            T value;
            try {
                value = loader.call();
            } catch (Exception e) {
                if (found.hasStaleValue()) {
                    return (T) ((Miss) found).staleValueAfter(e);
                }
                throw new ValueRetrievalException(key, loader, e);
            }
            found.fill(value);
            return value;
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        CacheAccess access = source.get();
        Lookup<Object> present = access.putIfAbsent(access.keyOfSpring(key), value);
        return present == null ? null : new SimpleValueWrapper(present.value());
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        CachedCall call = readingCall();
        AsyncCachedCall async = async();
        CacheAccess access = access();
        if (call != null && async != null && waitsInBackground(call)) {
            // A cancelled stage skips its action, so Spring gets a copy.
            return readWithoutWaiting(access, call, async, key)
                    .<@Nullable ValueWrapper>thenApply(found -> wrap(found, access, call, key))
                    .copy();
        } else if (call == null && EventLoops.mustNotBlock()) {
            return access.peekAsync(access.byHand(), access.keyOfSpring(key))
                    .<@Nullable ValueWrapper>thenApply(found -> wrap(found, access, null, key));
        }
        ValueWrapper hit = get(key);
        return hit == null ? null : completedFuture(hit);
    }

    @Override
    @SuppressWarnings("unchecked") // The caller says what the cache holds.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        CachedCall call = readingCall();
        AsyncCachedCall async = async();
        CacheAccess access = access();
        CompletableFuture<Lookup<Object>> lookup;
        if (call != null && async != null && waitsInBackground(call)) {
            lookup = readWithoutWaiting(access, call, async, key);
        } else if (EventLoops.mustNotBlock()) {
            lookup = access.peekAsync(viewFor(access, call), access.keyOfSpring(key));
        } else {
            Lookup<Object> found = read(access, call, key, Mode.PEEK);
            return found.isHit() ? completedFuture((T) found.value()) : load(found, loader);
        }
        return lookup.thenCompose(found -> found.isHit() ? completedFuture((T) found.value()) : load(found, loader))
                .copy();
    }

    private <T> CompletableFuture<T> load(Lookup<Object> miss, Supplier<CompletableFuture<T>> loader) {
        try {
            return loader.get().whenComplete((value, failure) -> {
                try (miss) {
                    if (failure == null) {
                        fill(miss, value);
                    }
                }
            });
        } catch (RuntimeException e) {
            miss.close();
            throw e;
        }
    }

    private void fill(Lookup<Object> miss, @Nullable Object value) {
        AsyncCachedCall async = async();
        if (async != null && async.lostItsTenant()) {
            miss.close();
        } else if (async != null && async.mustNotBlock()) {
            async.awaitAtEnd(((Lease<Object>) miss).fillAsync(value));
        } else if (call() == null && EventLoops.mustNotBlock()) {
            var unused = ((Lease<Object>) miss).fillAsync(value);
        } else {
            miss.fill(value);
        }
    }

    /** A method that is called in a transaction has to stay on its thread. */
    private static boolean waitsInBackground(CachedCall call) {
        return call.method().loadsInBackground() && call.refresh() == null && Transaction.current() == null;
    }

    /**
     * The caller that gets the lease at once loads on its own thread. A caller on an event loop does not try, since
     * asking would block.
     */
    private static CompletableFuture<Lookup<Object>> readWithoutWaiting(
            CacheAccess access, CachedCall call, AsyncCachedCall async, Object key) {
        View view = viewFor(access, call);
        Object plainKey = access.keyOfSpring(key);
        boolean eventLoop = async.mustNotBlock();
        Lookup<Object> now = eventLoop ? view.cache().peekLocally(plainKey) : access.tryRead(view, plainKey);
        if (now != null) {
            now = unlessRefreshed(now, call);
            if (now instanceof Lease<Object> lease) {
                call.postpone();
                async.onCancel(lease::cancel);
            }
            return completedFuture(now);
        }
        call.postpone();
        async.leaveThread();
        CompletableFuture<Lookup<Object>> lookup = view.cache().lookupAsync(plainKey, null);
        async.onCancel(() -> lookup.cancel(false));
        // After a cancellation this future is never completed, as Spring would take a failure for the cache's and might
        // run the method.
        CompletableFuture<Lookup<Object>> answer = new CompletableFuture<>();
        var unused = lookup.thenCompose(found -> found.isHit()
                        ? completedFuture(found)
                        : missedElsewhere(access.miss(view, plainKey, found, null, null), call, async, eventLoop))
                .whenComplete((found, failure) -> {
                    if (failure == null) {
                        answer.complete(found);
                    } else if (!lookup.isCancelled()) {
                        answer.completeExceptionally(failure);
                    }
                });
        return answer;
    }

    @SuppressWarnings("unchecked") // It is what the task returned.
    private static CompletableFuture<Lookup<Object>> missedElsewhere(
            Miss miss, CachedCall call, AsyncCachedCall async, boolean eventLoop) {
        if (eventLoop && miss.isRefresh() && call.canRefreshInBackground()) {
            return requireNonNull(async.context())
                    .submit(() -> unlessRefreshed(miss, call))
                    .thenApply(hit -> (Lookup<Object>) hit);
        }
        // Any caller but an event loop may have thread-locals that the other thread lacks, so its result is not shared.
        Miss own = eventLoop ? miss : miss.uncached();
        async.onCancel(own::cancel);
        return completedFuture(own);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        CacheAccess access = access();
        CachedCall call = call();
        Lookup<Object> miss = call == null ? null : call.takeMiss(access, key);
        AsyncCachedCall async = async();
        if (miss != null) {
            fill(miss, value);
        } else if (async != null && async.lostItsTenant()) {
            evict(key);
        } else {
            View view = viewFor(access, call);
            Object plainKey = access.keyOfSpring(key);
            Moment begun = call == null ? null : call.begun();
            write(
                    () -> access.put(view, plainKey, value, begun),
                    () -> access.putAsync(view, plainKey, value, requireNonNull(begun)));
        }
    }

    /** On an event loop a write is only begun, and the method's result waits for it. */
    private void write(Runnable blocking, Supplier<CompletionStage<Boolean>> nonBlocking) {
        AsyncCachedCall async = async();
        if (async != null && async.mustNotBlock()) {
            async.awaitAtEnd(nonBlocking.get());
        } else {
            blocking.run();
        }
    }

    /** On an event loop it is the method that waits for this write. */
    private void writeBeforeMethod(Runnable blocking, Supplier<CompletionStage<Boolean>> nonBlocking) {
        AsyncCachedCall async = async();
        if (async != null && async.mustNotBlock()) {
            var unused = async.suspensions.step(() -> nonBlocking.get().toCompletableFuture());
        } else {
            blocking.run();
        }
    }

    @Override
    public void evict(Object key) {
        CacheAccess access = access();
        evict(access, List.of(access.keyOfSpring(key)));
    }

    private void evict(CacheAccess access, List<Object> plainKeys) {
        write(() -> access.evict(plainKeys), () -> access.evictAsync(plainKeys));
    }

    @Override
    public void clear() {
        clear(access());
    }

    private void clear(CacheAccess access) {
        write(access::clear, access::clearAsync);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        // Spring's interceptor ignores the result, so it is worked out only when the application calls this itself.
        boolean byHand = readingCall() == null;
        CacheAccess access = access();
        Object plainKey = access.keyOfSpring(key);
        boolean present = byHand && access.byHand().cache().peek(plainKey).isHit();
        writeBeforeMethod(() -> access.evictAtOnce(plainKey), () -> access.evictAtOnceAsync(List.of(plainKey)));
        repeatAfterTheWrite(() -> evict(access, List.of(plainKey)));
        return present;
    }

    @Override
    public boolean invalidate() {
        var unused = readingCall();
        CacheAccess access = access();
        writeBeforeMethod(access::clearAtOnce, access::clearAsync);
        repeatAfterTheWrite(() -> clear(access));
        return false; // Spring's word for "not known".
    }

    /** An eviction that comes before the database changes lets a reader cache the old row again. */
    private void repeatAfterTheWrite(Runnable eviction) {
        CachedCall call = call();
        if (call != null) {
            call.afterwards(eviction);
        } else if (Transaction.current() != null) {
            eviction.run();
        }
    }
}
