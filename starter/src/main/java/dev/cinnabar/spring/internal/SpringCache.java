package dev.cinnabar.spring.internal;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import dev.cinnabar.toolkit.internal.KeyText;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * A toolkit cache behind Spring's interface. Spring reads and fills in two unrelated calls, and passes no type. The
 * {@link CachedCall} supplies the type and carries the lease from one to the other, and the {@link Transaction} holds back
 * what others must not see yet.
 */
public final class SpringCache implements org.springframework.cache.Cache {
    private final Cache<Object, Object> cache;
    private final Views views;
    private final BackgroundLookups background;

    /** Set in the copy that serves one call of an asynchronous method, whose result comes on another thread. */
    private final @Nullable CachedCall boundCall;

    public SpringCache(Cache<Object, Object> cache, Cinnabar cinnabar, @Nullable Type valueType) {
        this(cache, new Views(cache, cinnabar.internal(), valueType), new BackgroundLookups(), null);
    }

    private SpringCache(
            Cache<Object, Object> cache, Views views, BackgroundLookups background, @Nullable CachedCall boundCall) {
        this.cache = cache;
        this.views = views;
        this.background = background;
        this.boundCall = boundCall;
    }

    public SpringCache forCurrentCall() {
        CachedCall call = CachedCall.current();
        return call != null && call.method().async() ? new SpringCache(cache, views, background, call) : this;
    }

    private @Nullable CachedCall call() {
        return boundCall != null ? boundCall : CachedCall.current();
    }

    private @Nullable View viewFor(@Nullable CachedCall call) {
        return call == null ? views.usual() : views.declared(call.method().valueType());
    }

    @Override
    public String getName() {
        return cache.name();
    }

    @Override
    public Cache<Object, Object> getNativeCache() {
        return cache;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        CachedCall call = call();
        return wrap(read(viewFor(call), CacheKeys.of(key), call != null && boundCall == null), call, key);
    }

    private @Nullable ValueWrapper wrap(Lookup<Object> found, @Nullable CachedCall call, Object key) {
        if (found.isHit()) {
            return new SimpleValueWrapper(found.value());
        } else if (call != null) {
            call.missed(cache, key, found);
        }
        return null;
    }

    @Override
    @SuppressWarnings("unchecked") // The view is of that type.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        return (T) read(type == null ? views.usual() : views.narrowedTo(type), CacheKeys.of(key), false)
                .value();
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The caller says what the cache holds, which may be null.
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        CachedCall call = call();
        try (Lookup<Object> found = read(viewFor(call), CacheKeys.of(key), true)) {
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
        try (Lookup<Object> found = read(views.toWrite(value), CacheKeys.of(key), true)) {
            if (found.isHit()) {
                return new SimpleValueWrapper(found.value());
            }
            found.fill(value);
            return null;
        }
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        CachedCall call = call();
        if (call == null || !loadsInBackground(call)) {
            ValueWrapper hit = get(key);
            return hit == null ? null : CompletableFuture.completedFuture(hit);
        }
        // A cancelled stage skips its action, so Spring gets a copy.
        return readInBackground(call, key)
                .<@Nullable ValueWrapper>thenApply(found -> wrap(found, call, key))
                .copy();
    }

    @Override
    @SuppressWarnings("unchecked") // The caller says what the cache holds.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        Function<Lookup<Object>, CompletableFuture<T>> load =
                found -> found.isHit() ? CompletableFuture.completedFuture((T) found.value()) : load(found, loader);
        CachedCall call = call();
        return call != null && loadsInBackground(call)
                ? readInBackground(call, key).thenCompose(load).copy()
                : load.apply(read(viewFor(call), CacheKeys.of(key), false));
    }

    private static <T> CompletableFuture<T> load(Lookup<Object> miss, Supplier<CompletableFuture<T>> loader) {
        try {
            return loader.get().whenComplete((value, failure) -> {
                try (miss) {
                    if (failure == null) {
                        miss.fill(value);
                    }
                }
            });
        } catch (RuntimeException e) {
            miss.close();
            throw e;
        }
    }

    /** A method that is called in a transaction has to stay on its thread. */
    private static boolean loadsInBackground(CachedCall call) {
        return call.method().loadsInBackground() && Transaction.current() == null;
    }

    private CompletableFuture<Lookup<Object>> readInBackground(CachedCall call, Object key) {
        View view = viewFor(call);
        Object plainKey = CacheKeys.of(key);
        Lookup<Object> found = read(view, plainKey, false);
        if (found.isHit()) {
            return CompletableFuture.completedFuture(found);
        }
        call.postpone();
        return background.start(new BackgroundLookups.Read(
                KeyText.of(plainKey), () -> read(view, plainKey, true), () -> read(view, plainKey, false)));
    }

    /** Returns a hit or a {@link Miss}. Without a view, what is stored cannot be decoded. */
    private Lookup<Object> read(@Nullable View view, Object key, boolean takeLease) {
        Transaction transaction = Transaction.current();
        if (transaction != null && transaction.hasWritten(cache, key)) {
            return transaction.ownWrite(cache, view, key).orElseGet(() -> new Miss(views, view, key, null, null, null));
        }
        Moment snapshot = transaction == null ? null : transaction.begun();
        boolean mayFill = transaction == null || snapshot != null;
        Lookup<Object> lease = null;
        if (view != null) {
            Lookup<Object> found = takeLease && mayFill
                    ? view.cache().lookup(key, snapshot)
                    : view.cache().peek(key);
            if (found.isHit()) {
                return found;
            }
            lease = takeLease && mayFill ? found : null;
        }
        return new Miss(views, view, key, lease, transaction == null ? Moment.now() : snapshot, transaction);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        CachedCall call = call();
        Lookup<Object> miss = call == null ? null : call.takeMiss(cache, key);
        if (miss != null) {
            miss.fill(value);
            return;
        }
        View view = call == null ? views.toWrite(value) : viewFor(call);
        if (view == null || !view.canStore(value)) {
            evict(key);
            return;
        }
        Object plainKey = CacheKeys.of(key);
        Transaction transaction = Transaction.current();
        Moment begun = call == null ? null : call.begun();
        if (transaction != null) {
            transaction.put(cache, view, plainKey, value);
        } else if (begun != null) {
            view.cache().put(plainKey, value, begun);
        } else {
            view.cache().put(plainKey, value);
        }
    }

    @Override
    public void evict(Object key) {
        Transaction transaction = Transaction.current();
        if (transaction != null) {
            transaction.evict(cache, CacheKeys.of(key));
        } else {
            cache.invalidate(CacheKeys.of(key));
        }
    }

    @Override
    public void clear() {
        Transaction transaction = Transaction.current();
        if (transaction != null) {
            transaction.clear(cache);
        } else {
            cache.clear();
        }
    }

    @Override
    public boolean evictIfPresent(Object key) {
        cache.invalidate(CacheKeys.of(key));
        repeatAfterTheWrite(() -> evict(key));
        return false; // Spring's word for "not known".
    }

    @Override
    public boolean invalidate() {
        cache.clear();
        repeatAfterTheWrite(this::clear);
        return false;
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
