package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import org.jspecify.annotations.Nullable;

/** Reads one RDB type. It must check everything, and allocate only for what it has really read. */
public interface ValueReader {
    /**
     * Creates {@code key}, which is absent, in a database that is not in use yet and is dropped if this throws. The
     * caller reports the change and sets the key's expiry.
     *
     * @param type the type's number, or for a module's type the version of its encoding
     * @return the new key, or null if the value has nothing in it to keep
     * @throws RdbException if the data is damaged
     */
    @Nullable
    Entry read(RdbInput in, int type, Database database, Bytes key);
}
