package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.CinnabarException;
import org.jspecify.annotations.Nullable;

/**
 * Protects the keys of {@code recipe} from eviction.
 *
 * @param keysExpire whether they need {@link Deadlines}
 */
public record EvictionGuard(String recipe, boolean keysExpire) {
    /** Returns the refusal, or null if the link's server evicts no key that lacks a TTL. */
    @Nullable
    public CinnabarException check(Link link, Settings settings) {
        String policy = link.evictionPolicy();
        if (policy == null || settings.allowEviction()) {
            return null;
        }
        return new CinnabarException("Redis at " + link + " has maxmemory-policy " + policy
                + ", which can delete the keys of " + recipe
                + ". Set maxmemory-policy to volatile-lru or noeviction, keep this server for caches only"
                + " (cachesOn, or cinnabar.cache.url in Spring), or accept the risk with allowEviction(true)");
    }
}
