package dev.cinnabar.toolkit.internal;

import dev.cinnabar.toolkit.CinnabarException;
import org.jspecify.annotations.Nullable;

/** Refuses a server that could evict the keys of {@code recipe}. */
record EvictionGuard(String recipe, boolean keysExpire) {
    /** Returns the refusal, or null if the link's server is safe. */
    @Nullable
    CinnabarException check(Link link) {
        String policy = link.evictionPolicy();
        if (policy == null || (!keysExpire && policy.startsWith("volatile"))) {
            return null;
        }
        return new CinnabarException(
                "Redis at " + link + " has maxmemory-policy " + policy + ", which can delete the keys of " + recipe
                        + ". Set maxmemory-policy to noeviction, give caches a server of their own, or accept the risk with allowEviction(true)");
    }
}
