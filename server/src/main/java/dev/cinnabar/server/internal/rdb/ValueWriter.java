package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.value.Frozen;
import org.jspecify.annotations.Nullable;

/** Writes one kind of value. It only reads the entry. */
public interface ValueWriter {
    /** Takes commands. The arguments are good only during the call. */
    interface Commands {
        void add(String name, Bytes... arguments);
    }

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

    /**
     * As {@link #freeze}, but gives the commands that rebuild the value; null if only RESTORE can. Unless it {@code
     * freezes}, the result is advanced to its end at once, and another snapshot may have the value frozen.
     */
    default @Nullable Frozen asCommands(Entry entry, boolean freezes, Commands out) {
        return null;
    }

    /** The writer of the same values for Redis, where its format has parted from Valkey's. */
    default ValueWriter forRedis() {
        return this;
    }
}
