package dev.cinnabar.server.internal.base.bytes;

/** Measures the heap of a server that has the JVM to itself, by forcing a garbage collection. */
final class DedicatedHeap implements Heap.Gauge {
    /** After this many collections in a row have found too little room, further ones are rate-limited. */
    private static final int FREE_ATTEMPTS = 4;

    /** Rate-limited collections take at most one part in this many of the time. */
    private static final int TIME_PARTS = 5;

    private int failures;
    private long liveBytes;
    private long claimedBytes;
    private long nextAttemptAt;

    @Override
    public synchronized boolean holdsAtMost(long bytes) {
        boolean hopeless = failures >= FREE_ATTEMPTS
                && liveBytes > bytes
                && MemoryBudget.JVM.claimedBytes() >= claimedBytes
                && System.nanoTime() - nextAttemptAt < 0;
        if (hopeless) {
            return false;
        }
        int failedBefore = failures;
        collect();
        failures = liveBytes <= bytes ? 0 : failedBefore + 1;
        return liveBytes <= bytes;
    }

    synchronized void collect() {
        long start = System.nanoTime();
        System.gc();
        nextAttemptAt = start + (System.nanoTime() - start) * TIME_PARTS;
        liveBytes = Heap.usedBytes();
        claimedBytes = MemoryBudget.JVM.claimedBytes();
        failures = 0;
    }
}
