package dev.cinnabar.server.internal.memory;

import dev.cinnabar.server.internal.bytes.Heap;
import dev.cinnabar.server.internal.engine.Engine;

/**
 * Has the heap of a server that runs alone collected, and so shrunk, when much of it is dead. G1 goes by the size of the
 * heap instead of the data's, so a short queue or a flushed database would keep hundreds of megabytes resident.
 */
public final class GarbageWatch {
    private static final long MIN_GARBAGE_BYTES = 96 << 20;

    private final Engine engine;
    /** The least that the heap has held beside the data since the last cycle, which is taken to be alive. */
    private long otherBytes;
    /** Since the last cycle. A young collection may free the pages of deleted data, but does not shrink the heap. */
    private long peakDataBytes;

    private GarbageWatch(Engine engine) {
        this.engine = engine;
    }

    public static void install(Engine engine) {
        if (!engine.isEmbedded()) {
            engine.scheduler().everyTick(new GarbageWatch(engine)::check);
        }
    }

    private void check() {
        long dataBytes = engine.keyspace().reservedBytes();
        long tolerated = dataBytes + Math.max(MIN_GARBAGE_BYTES, dataBytes / 2);
        long held = Heap.usedBytes();
        if (held - otherBytes > tolerated) {
            held = HeapBudget.longLivedBytes(); // dearer to ask, but young garbage goes by itself
        }
        peakDataBytes = Math.max(peakDataBytes, dataBytes);
        if (Math.max(held - otherBytes, peakDataBytes) > tolerated) {
            ConcurrentCycle.request();
            otherBytes = Math.max(0, held - dataBytes);
            peakDataBytes = dataBytes;
        } else {
            otherBytes = Math.min(otherBytes, Math.max(0, held - dataBytes));
        }
    }
}
