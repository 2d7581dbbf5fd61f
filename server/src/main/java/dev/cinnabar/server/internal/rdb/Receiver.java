package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where a snapshot goes: a file, a replica's socket, or anything else that takes bytes. */
public interface Receiver {
    /** Called on the engine thread at the instant that the snapshot shows. The journal has been flushed up to it. */
    default void begin() throws IOException {}

    /** Called on the snapshot's thread. It may block, which slows the snapshot, also for others that share it. */
    void write(Bytes bytes) throws IOException;

    /** Called on the snapshot's thread after the last byte. */
    default void finish() throws IOException {}

    /** Called once on the engine thread, with null for success; not after {@link Snapshots#cancel}. */
    void ended(@Nullable IOException failure);

    /**
     * Whether clients' writes may be held back when this falls far behind. If not, the old versions of what they change
     * wait in memory, up to the size of the data.
     */
    default boolean mayHoldBackWrites() {
        return false;
    }
}
