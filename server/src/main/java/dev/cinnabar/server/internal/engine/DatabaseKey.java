package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** A key in a numbered database, as a map's key. */
public record DatabaseKey(int database, Bytes key) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DatabaseKey that && database == that.database && key.equals(that.key);
    }

    @Override
    public int hashCode() {
        return key.hashCode() + database;
    }
}
