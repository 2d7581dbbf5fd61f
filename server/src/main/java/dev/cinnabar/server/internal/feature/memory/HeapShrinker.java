package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.engine.Engine;

/**
 * Triggers a collection, which also shrinks the heap, when much of a standalone server's heap is garbage. G1 schedules
 * collections by the heap's size and not the data's, so a short queue or a flushed database would otherwise keep
 * hundreds of megabytes resident. It runs on its own thread, because the first use of the JVM's management beans takes
 * tens of milliseconds.
 */
public final class HeapShrinker {
    private static final long MIN_GARBAGE_BYTES = 96 << 20;
    private static final long PERIOD_MILLIS = 200;
    /** G1 begins no cycle until it has finished the last one, which by default takes up to nine collections. */
    private static final int MAX_RETRIES = 9;

    private volatile long publishedDataBytes;
    /** The least that the heap has held beside the data since the last cycle, which is taken to be alive. */
    private long otherBytes;
    /** Since the last cycle. A young collection may free the pages of deleted data, but does not shrink the heap. */
    private long peakDataBytes;

    private long committedBytesAtRequest;
    private int retriesLeft;

    private HeapShrinker() {}

    public static void install(Engine engine) {
        if (engine.isEmbedded()) {
            return;
        }
        HeapShrinker shrinker = new HeapShrinker();
        Thread thread = new Thread(shrinker::run, "cinnabar-garbage");
        thread.setDaemon(true);
        engine.scheduler()
                .everyTick(() -> shrinker.publishedDataBytes = engine.keyspace().reservedBytes());
        // The thread starts after loading, when the data's size is known.
        engine.scheduler().post(() -> {
            shrinker.publishedDataBytes = engine.keyspace().reservedBytes();
            thread.start();
        });
        engine.lifecycle().onClose(thread::interrupt);
    }

    private void run() {
        try {
            while (true) {
                Thread.sleep(PERIOD_MILLIS);
                retryUntilShrunk();
                check(publishedDataBytes);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void retryUntilShrunk() {
        if (Runtime.getRuntime().totalMemory() < committedBytesAtRequest) {
            retriesLeft = 0;
        } else if (retriesLeft > 0 && !ConcurrentCycle.isRequested()) {
            retriesLeft--;
            ConcurrentCycle.request();
        }
    }

    private void check(long dataBytes) {
        long tolerated = dataBytes + Math.max(MIN_GARBAGE_BYTES, (dataBytes + otherBytes) / 2);
        long held = Heap.usedBytes();
        if (held - otherBytes > tolerated) {
            held = Heap.longLivedBytes(); // slower to read, but leaves out young garbage
        }
        peakDataBytes = Math.max(peakDataBytes, dataBytes);
        if (Math.max(held - otherBytes, peakDataBytes) > tolerated) {
            committedBytesAtRequest = Runtime.getRuntime().totalMemory();
            retriesLeft = MAX_RETRIES;
            ConcurrentCycle.request();
            otherBytes = Math.max(0, held - dataBytes);
            peakDataBytes = dataBytes;
        } else {
            otherBytes = Math.min(otherBytes, Math.max(0, held - dataBytes));
        }
    }
}
