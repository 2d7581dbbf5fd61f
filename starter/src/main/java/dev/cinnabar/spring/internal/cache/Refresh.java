package dev.cinnabar.spring.internal.cache;

import dev.cinnabar.toolkit.cache.FrameworkCache;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The lease of an entry that is due for a refresh, on its way to a second run of the call in the background. That run works
 * its key out again, and gets the lease only if the key is the same: one that depends on a thread-local which did not come
 * along, such as a tenant, must not be filled there.
 */
final class Refresh implements FrameworkCache.Lease<Object> {
    private static final long RETRY_MILLIS = 500;

    private final CacheAccess access;
    private final Object key;
    private final FrameworkCache.Lease<Object> lease;
    private volatile boolean taken;

    Refresh(CacheAccess access, Object key, FrameworkCache.Lease<Object> lease) {
        this.access = access;
        this.key = key;
        this.lease = lease;
    }

    /** Answers the background run's read. */
    Refresh read(CacheAccess readFrom, Object readKey) {
        taken = access.equals(readFrom) && CacheKeyText.of(key).equals(CacheKeyText.of(readKey));
        return this;
    }

    boolean isTaken() {
        return taken;
    }

    void abandon() {
        lease.close();
    }

    @Override
    public boolean isHit() {
        return false;
    }

    @Override
    public @Nullable Object value() {
        return null;
    }

    @Override
    public boolean hasStaleValue() {
        return false;
    }

    /** Finding nothing may only mean that the loader lacked its caller's context, so the next caller looks for itself. */
    @Override
    public boolean fill(@Nullable Object value) {
        if (value != null) {
            return lease.fill(value);
        }
        access.cache.invalidate(key);
        abandon();
        return false;
    }

    @Override
    public CompletableFuture<Boolean> fillAsync(@Nullable Object value) {
        return value != null
                ? lease.fillAsync(value)
                : access.cache.invalidateAsync(key).toCompletableFuture().thenApply(confirmed -> {
                    abandon();
                    return false;
                });
    }

    @Override
    public void cancel() {
        lease.cancel();
    }

    /** After a failure the lease is kept a little longer, which spaces the attempts. */
    @Override
    public void close() {
        var unused = access.scheduler.schedule(this::abandon, RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
}
