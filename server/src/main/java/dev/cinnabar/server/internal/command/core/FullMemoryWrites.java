package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Session;

/**
 * As in Valkey, some writes go on while memory is full although they can add data, such as XREADGROUP and RENAME. They may
 * take the data past its share of the heap, but not so far that the heap runs out.
 */
public final class FullMemoryWrites {
    private FullMemoryWrites() {}

    /** How much the data may still grow. Commands from a primary or the log have no such limit. */
    public static long bytesLeft(Session client) {
        return client.keyspace().isReplaying()
                ? Long.MAX_VALUE
                : client.engine().memory().dataCeiling() - client.keyspace().usedBytes();
    }

    /** Refuses a write that would add about that much. */
    public static void require(Session client, long bytes) {
        // The memory gate is off while the data is far below its limit. A script is checked anyway, as it can reach the
        // limit within one request.
        if (client.caller() == null && client.engine().admission().gate(Gate.Stage.MEMORY) == null) {
            return;
        }
        long left = bytesLeft(client);
        if (bytes > left) {
            throw Errors.OUT_OF_MEMORY;
        }
        MemoryBudget.Account memory = client.engine().memory();
        if (client.keyspace().usedBytes() > memory.limit(Share.DATA)
                && !client.keyspace().isReplaying()) {
            // Memory that these writes free is no longer counted, but stays in the heap until compaction.
            Heap.require(memory.requestBytes() / 4);
        }
    }
}
