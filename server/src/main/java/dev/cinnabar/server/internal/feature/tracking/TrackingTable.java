package dev.cinnabar.server.internal.feature.tracking;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The keys that clients have read since their last change, oldest first, with the ids of the readers. */
final class TrackingTable {

    private static final int BYTES_PER_KEY = 112;
    private static final int BYTES_PER_READER = 40;

    private final MemoryBudget.Account memory;
    private Map<Bytes, Set<Long>> readers = new LinkedHashMap<>();
    private long items;
    private long keyBytes;

    TrackingTable(MemoryBudget.Account memory) {
        this.memory = memory;
    }

    /** {@code live} holds the ids of the clients that still track. */
    void add(Bytes key, Long reader, Set<Long> live) {
        Set<Long> ids = readers.get(key);
        if (ids == null) {
            readers.put(key.copy(), Set.of(reader));
            keyBytes += key.length() + BYTES_PER_KEY;
            items++;
        } else if (!ids.contains(reader)) {
            items -= ids.size();
            if (ids.size() == 1) {
                ids = new HashSet<>(ids);
                readers.put(key, ids);
            } else if (ids.size() > 2 * live.size()) {
                ids.retainAll(live); // or a key that never changes would collect every client there ever was
            }
            ids.add(reader);
            items += ids.size();
        }
    }

    /** Forgets a key, and returns its readers. */
    Set<Long> remove(Bytes key) {
        Set<Long> ids = readers.remove(key);
        if (ids == null) {
            return Set.of();
        }
        items -= ids.size();
        keyBytes -= key.length() + BYTES_PER_KEY;
        return ids;
    }

    /** The oldest key if the table is too large. A {@code maxKeys} of zero is no limit. */
    @Nullable
    Bytes surplus(long maxKeys) {
        // Keys need not exist to be read, so their number alone does not bound the table.
        long bytes = keyBytes + items * BYTES_PER_READER;
        boolean full = bytes > memory.claim(Share.TRACKING, bytes) || (maxKeys > 0 && readers.size() > maxKeys);
        return full ? readers.keySet().iterator().next() : null;
    }

    void clear() {
        readers = new LinkedHashMap<>();
        items = 0;
        keyBytes = 0;
        memory.claim(Share.TRACKING, 0);
    }

    int keys() {
        return readers.size();
    }

    long items() {
        return items;
    }
}
