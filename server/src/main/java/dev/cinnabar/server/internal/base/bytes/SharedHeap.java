package dev.cinnabar.server.internal.base.bytes;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.TimeUnit;

/**
 * The heap of an application that embeds servers, where no collection may be forced. What is alive is what the servers have
 * claimed, and what else the JVM's own last collection of the old generation left.
 *
 * <p>A JVM may put off that collection until the heap is full. So a nearly full heap gets a softly held cushion, which the
 * JVM frees instead of failing one of the application's allocations. And as the application may have grown since that
 * collection, a large amount is first tried out in softly held parts. If they do not fit, the JVM frees them too, where the
 * real allocation would have raised an {@link OutOfMemoryError}, on which many applications are set to exit.
 *
 * <p>A collection that runs beside the program can miss data that was deleted shortly before it, which then looks like the
 * application's. So for a while after a large delete, the data may grow most of the way back as long as the heap has room.
 */
final class SharedHeap implements Heap.Gauge {
    /**
     * How long a measurement is trusted. The application may free memory later, and while writes are refused no
     * collection comes to show it.
     */
    private static final long TRUSTED_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final long CUSHION_BYTES = Math.min(Heap.HEADROOM_BYTES / 3 * 2, 16 << 20);
    private static final int PART_BYTES = 16 * 1024 - 16; // with its header, a whole fraction of a heap region
    private static final long SPARE_BYTES = Math.min(Heap.HEADROOM_BYTES, 32 << 20);

    /** Trials that fail take at most one part in this many of the time. */
    private static final int TIME_PARTS = 10;

    private SoftReference<byte[][]> cushion = new SoftReference<>(null);

    /** The parts of the last trial that fitted. Until the JVM collects them, they are garbage that it can make room of. */
    private WeakReference<byte[][]> tried = new WeakReference<>(null);

    /** The last trial shows that there is room until {@link Heap#usedBytes} reaches this. */
    private long triedUpTo;

    private long refusedBytes;
    private long nextTrialAt = System.nanoTime();
    private long oldBytesAfterCollection;
    private long claimedBefore;
    private long otherBytes;
    private long measuredAt;

    /** The most that the servers have claimed lately. */
    private long peakBytes;

    private long peakAt = System.nanoTime();

    @Override
    public synchronized boolean holdsAtMost(long bytes) {
        long claimed = MemoryBudget.JVM.claimedBytes();
        measure(claimed);
        if (claimed + otherBytes > bytes && !mayGrowBack(claimed)) {
            // Much of the other memory may belong to the request that is being refused, and will then be garbage.
            otherBytes = bytes > Heap.MAX_BYTES / 8 * 7 ? 0 : otherBytes;
            return false;
        }
        if (cushion.get() == null && Heap.freeBytes() > 0) {
            cushion = allocateSoftly(CUSHION_BYTES);
        }
        return true;
    }

    private boolean mayGrowBack(long claimed) {
        return claimed < peakBytes / 8 * 7 && (Heap.freeBytes() > 0 || confirmsRoomFor(0));
    }

    private void measure(long claimed) {
        long old = 0;
        long all = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getType() == MemoryType.HEAP ? pool.getCollectionUsage() : null;
            if (usage != null) {
                all += usage.getUsed();
                old += pool.isUsageThresholdSupported() ? usage.getUsed() : 0;
            }
        }
        long now = System.nanoTime();
        long held = Math.max(claimed, claimedBefore);
        if (held >= peakBytes || now - peakAt > TRUSTED_NANOS) {
            peakBytes = held;
            peakAt = now;
        }
        if (old != oldBytesAfterCollection) {
            oldBytesAfterCollection = old;
            otherBytes = all - held;
            measuredAt = now;
        } else if (now - measuredAt > TRUSTED_NANOS) {
            otherBytes = 0;
        }
        otherBytes = Math.max(0, Math.min(otherBytes, Heap.usedBytes() - claimed));
        claimedBefore = claimed;
    }

    @Override
    public synchronized boolean confirmsRoomFor(long bytes) {
        long start = System.nanoTime();
        if (!tried.refersTo(null) && Heap.usedBytes() + bytes <= triedUpTo) {
            return true;
        } else if (bytes >= refusedBytes && start - nextTrialAt < 0) {
            return false;
        }
        SoftReference<byte[][]> parts = allocateSoftly(bytes + SPARE_BYTES);
        tried = new WeakReference<>(parts.get());
        if (parts.refersTo(null)) {
            refusedBytes = bytes;
            nextTrialAt = start + (System.nanoTime() - start) * TIME_PARTS;
            return false;
        }
        parts.clear();
        triedUpTo = Heap.usedBytes() + bytes + SPARE_BYTES / 2;
        return true;
    }

    /** The reference comes back cleared if the heap has no room. */
    private static SoftReference<byte[][]> allocateSoftly(long bytes) {
        int count = (int) (bytes / PART_BYTES);
        SoftReference<byte[][]> parts = new SoftReference<>(new byte[count][]);
        int filled = 0;
        while (filled < count && store(new byte[PART_BYTES], parts, filled)) {
            filled++;
        }
        return parts;
    }

    /** Holds the parts strongly only here, where nothing is allocated. */
    private static boolean store(byte[] part, SoftReference<byte[][]> reference, int index) {
        byte[][] parts = reference.get();
        if (parts != null) {
            parts[index] = part;
        }
        return parts != null;
    }
}
