package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.storage.store.Table;

/** A cursor over a hash, set or sorted set, which can also jump about. */
public abstract class KeyedCursor extends Cursor {
    /** Moves to an element chosen uniformly. The collection must not be empty. */
    public abstract void jumpToRandom();

    /** After the last element: where a scan goes on, or {@link Table#END}. */
    public int resumeAt() {
        return Table.END;
    }
}
