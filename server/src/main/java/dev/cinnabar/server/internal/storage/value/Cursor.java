package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Table;

/**
 * Steps through a collection's elements. Its views change with each step, and any change to the collection invalidates
 * it.
 */
public abstract class Cursor {
    Bytes member = new Bytes();

    /** Moves to the next element; the first call moves to the first. */
    public abstract boolean next();

    /** The list element, the member, or the hash's field. */
    public Bytes member() {
        return member;
    }

    /** The value of a hash's field. */
    public Bytes value() {
        throw new UnsupportedOperationException();
    }

    /** The last Unix millisecond in which a hash's field lives, or {@link Table#NEVER}. */
    public long deadline() {
        return Table.NEVER;
    }

    /** The score of a sorted set's member. A set's members count as 1. */
    public double score() {
        return 1;
    }
}
