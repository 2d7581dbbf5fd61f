package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.engine.Engine;

/**
 * Keeps data that comes from a file or a primary within the heap. Such data cannot be refused command by command, and
 * comes too fast for the compaction between requests. So whoever loads it compacts as it goes, and gives up with a
 * message before the heap is so full that the JVM does nothing but collect.
 */
public final class LoadLimit {
    private static final long MEGABYTE = 1 << 20;
    private static final int COMMANDS_PER_CHECK = 16;
    private static final int FILE_PERCENT = 85;
    private static final long JVM_OWN_BYTES = 8 * MEGABYTE;

    private final Engine engine;
    private final long leastLimit;
    private int uncheckedCommands;

    private LoadLimit(Engine engine, long leastLimit) {
        this.engine = engine;
        this.leastLimit = leastLimit;
    }

    /** At the start nothing else needs the heap, so a file may fill most of it. */
    public static LoadLimit forFiles(Engine engine) {
        return new LoadLimit(engine, MemoryBudget.JVM.heapBytes() / 100 * FILE_PERCENT - JVM_OWN_BYTES);
    }

    /** A replica serves clients and keeps a backlog, so it takes only what a primary with its heap can have. */
    public static LoadLimit forReplica(Engine engine) {
        return new LoadLimit(engine, 0);
    }

    /** Says that data of about this size does not fit, and which heap would hold it with room to work. */
    public static String shortage(long dataBytes) {
        long heap = MemoryBudget.JVM.heapBytes();
        return "does not fit in the JVM's heap of " + heap / MEGABYTE + " MB: it needs about "
                + MemoryBudget.heapOptionFor(Math.max(dataBytes, heap / 100 * FILE_PERCENT));
    }

    /** Guesses the size of all the data from the part that {@code readBytes} of {@code totalBytes} gave. */
    public static long extrapolate(long loadedBytes, long readBytes, long totalBytes) {

        double growth = Math.max(1, (double) loadedBytes / Math.max(1, readBytes));
        return (long) (growth * totalBytes);
    }

    public boolean allows(long dataBytes) {
        return dataBytes <= leastLimit || dataBytes <= engine.memory().dataCeiling();
    }

    /** Throws {@link OutOfMemoryError} for more data than the limit {@link #allows}. */
    public void require(long dataBytes) {
        if (!allows(dataBytes)) {
            throw new OutOfMemoryError("no room for " + dataBytes + " bytes of data");
        }
    }

    /**
     * To be called after each replayed command, while no entry is in use.
     *
     * @throws OutOfMemoryError if the data has outgrown the limit
     */
    public void afterCommand() {
        if (++uncheckedCommands >= COMMANDS_PER_CHECK) {
            uncheckedCommands = 0;
            engine.keyspace().compact();
            require(engine.keyspace().usedBytes());
        }
    }
}
