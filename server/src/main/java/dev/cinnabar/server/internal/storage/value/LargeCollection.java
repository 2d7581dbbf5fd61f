package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.storage.store.LargeValue;
import java.util.function.Consumer;

/** A large list, hash, set or sorted set. */
public abstract class LargeCollection extends LargeValue {
    /**
     * Hands {@code sink} each of the present {@link #size()} elements once. A list's come in order. The others' come in
     * any order, and also outside {@link Frozen#advance}: an element that is about to change is handed over first.
     */
    public abstract Frozen freeze(Consumer<Cursor> sink);
}
