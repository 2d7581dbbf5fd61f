package dev.cinnabar.server.internal.base.bytes;

import static java.util.Objects.requireNonNull;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the JVM's heap really has free, whatever the {@link MemoryBudget} allows. It refuses a large amount that would only
 * just fit. Otherwise the next small allocation would fail instead, in the event loop or in the host application, where
 * nobody can answer it with an error.
 *
 * <p>The JVM's own figure includes garbage. If that leaves enough room, nothing more is asked. If not, a server that has
 * the JVM to itself collects the garbage, and an embedded one estimates it.
 */
public final class Heap {
    static final long MAX_BYTES = MemoryBudget.JVM.heapBytes();
    static final long HEADROOM_BYTES = Math.max(Math.min(6 << 20, MAX_BYTES / 8), MAX_BYTES / 64);

    /** Data stops growing when this much of the heap is alive, whoever has filled it. */
    private static final long CROWDED_BYTES = MAX_BYTES / 100 * 79;

    private static final int CHECKED_BYTES = 256 * 1024;
    private static final AtomicReference<Gauge> GAUGE = new AtomicReference<>(new SharedHeap());

    /** Measures how much of the used heap is live data and how much is garbage. */
    interface Gauge {
        /** Whether at most that many bytes of the heap are alive. Asked only while more than that are in use. */
        boolean holdsAtMost(long bytes);

        /** Whether that much can be allocated now, where {@link #holdsAtMost} has said that it should. */
        default boolean confirmsRoomFor(long bytes) {
            return true;
        }
    }

    /** Counts many small allocations of one request, and asks for room before they add up to much. */
    public static final class Tally {
        private long bytes;
        private long checked;

        public void add(long more) {
            bytes += more;
            if (bytes - checked >= CHECKED_BYTES) {
                require(bytes - checked);
                checked = bytes;
            }
        }

        public long bytes() {
            return bytes;
        }
    }

    private Heap() {}

    /** Says that no application shares this JVM, so that a collection may be forced. */
    public static void takeOver() {
        GAUGE.set(new DedicatedHeap());
    }

    /** Allocates an array whose size a client decides, if {@link #require} allows. */
    public static byte[] allocate(int size) {
        require(footprint(size));
        return new byte[size];
    }

    /**
     * The free heap that one array needs. Where the generations have fixed sizes, an array that would fill the eden must fit
     * the old one. Otherwise it stays in the eden, and every small allocation after it costs a full collection.
     */
    private static long footprint(long size) {
        return size > MAX_BYTES / 16 && size > Generations.EDEN_BYTES / 4 * 3
                ? size + Math.max(0, MAX_BYTES - Generations.OLD_BYTES - HEADROOM_BYTES)
                : size;
    }

    /** A class of its own, so that only a server with large arrays loads the management classes. */
    private static final class Generations {
        static final long OLD_BYTES = largestPool(true);
        static final long EDEN_BYTES = largestPool(false);

        private static long largestPool(boolean old) {
            return pools(old)
                    .mapToLong(MemoryUsage::getMax)
                    .filter(max -> max > 0)
                    .max()
                    .orElse(MAX_BYTES);
        }
    }

    /** Only the pools of old objects support thresholds. */
    private static Stream<MemoryUsage> pools(boolean old) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported() == old)
                .map(MemoryPoolMXBean::getUsage);
    }

    /** The size for a buffer that must grow to {@code needed}: {@code wanted} if the heap has that, else a little to spare. */
    public static long growthFor(long needed, long wanted) {
        return hasRoomFor(footprint(wanted)) ? wanted : Math.min(wanted, needed + needed / 8);
    }

    /**
     * As {@link #hasRoomFor}.
     *
     * @throws OutOfMemoryError if there is no room
     */
    public static void require(long bytes) {
        if (!hasRoomFor(bytes)) {
            throw new OutOfMemoryError("no room for " + bytes + " bytes");
        }
    }

    /**
     * Checks that arrays of these sizes can exist together, by making them. The collector does not move large arrays, so the free
     * heap may lie between them in pieces that are too small. Arrays that are small beside the heap are taken to fit.
     *
     * @throws OutOfMemoryError if they cannot
     */
    public static void requireArrays(LongStream sizes) {
        var unused = sizes.filter(size -> size > MAX_BYTES / 32)
                .mapToObj(size -> new byte[(int) Math.min(size, Integer.MAX_VALUE - 16)])
                .toList();
    }

    /** Whether that many more bytes would still leave the heap some room. Small amounts always pass. */
    public static boolean hasRoomFor(long bytes) {
        return bytes < CHECKED_BYTES
                || bytes <= freeBytes()
                || (bytes < MAX_BYTES - HEADROOM_BYTES
                        && gauge().holdsAtMost(MAX_BYTES - HEADROOM_BYTES - bytes)
                        && gauge().confirmsRoomFor(bytes));
    }

    /** Whether the heap is too full for data to grow. The cheap checks are made first. */
    public static boolean isCrowded() {
        // The margin keeps a heap that is just below the mark from being collected at every step of growth.
        return usedBytes() > CROWDED_BYTES + MAX_BYTES / 32
                && longLivedBytes() > CROWDED_BYTES / 4 * 3
                && !gauge().holdsAtMost(CROWDED_BYTES);
    }

    /** What data can grow by before the heap is crowded, even if the heap holds no garbage. It may be negative. */
    public static long uncrowdedBytes() {
        return CROWDED_BYTES - usedBytes();
    }

    /** Collects garbage now, unless the JVM is an application's. */
    public static void collect() {
        if (gauge() instanceof DedicatedHeap own) {
            own.collect();
        }
    }

    /** What can be allocated without any collection. It may be negative. */
    public static long freeBytes() {
        return MAX_BYTES - HEADROOM_BYTES - usedBytes();
    }

    /** With garbage that has not been collected yet. */
    public static long usedBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    /** The old generation, with its garbage. */
    public static long longLivedBytes() {
        return pools(true).mapToLong(MemoryUsage::getUsed).sum();
    }

    private static Gauge gauge() {
        return requireNonNull(GAUGE.get());
    }
}
