package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.store.Entry;
import dev.cinnabar.server.internal.value.Frozen;

/** Writes one kind of value. It only reads the entry. */
public interface ValueWriter {
    /** The RDB type in which this writes the entry's value. */
    int type(Entry entry);

    /** Writes the value, which follows its type and its key. */
    void write(Entry entry, RdbOutput out);

    /**
     * Starts to write a large value as it is now, in steps between which it may change. Nothing else is written to
     * {@code out} until the result has been advanced to its end. The entry is good only during this call.
     */
    default Frozen freeze(Entry entry, RdbOutput out) {
        write(entry, out);
        return count -> true;
    }
}
