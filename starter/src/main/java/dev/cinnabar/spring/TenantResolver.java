package dev.cinnabar.spring;

import org.jspecify.annotations.Nullable;

/**
 * A bean of this type keeps tenants apart. The caller's tenant becomes part of every key of the cache manager, and of
 * {@link Locked}, {@link RateLimited} and {@link Idempotent}. Clearing a cache then clears only the caller's entries.
 *
 * <p>Tenants share each cache's settings and local level. A clear by a caller without a tenant covers all tenants, and
 * so does any invalidation by tag. A cache with a table mapping, a Bloom filter or a warm-up must be shared, or the
 * start fails. Locks and limiters that you call by hand keep the names that you give them.
 */
@FunctionalInterface
public interface TenantResolver {
    /** Called on the caller's thread, for each call. Callers for which it returns null share keys of their own. */
    @Nullable
    String currentTenant();
}
