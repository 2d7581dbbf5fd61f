package dev.cinnabar.spring.internal.transaction;

import dev.cinnabar.toolkit.cache.Lookup;
import org.jspecify.annotations.Nullable;

/** A hit that the starter answers itself. */
public record Hit(@Nullable Object value) implements Lookup<Object> {
    @Override
    public boolean isHit() {
        return true;
    }

    @Override
    public boolean hasStaleValue() {
        return false;
    }

    @Override
    public boolean fill(@Nullable Object loaded) {
        return false;
    }

    @Override
    public void close() {}
}
