package dev.cinnabar.server.internal.bytes;

/**
 * How the JVM's heap is shared out. What lasts from one request to the next has a share, and the shares add up to 94%.
 * What one request needs while it runs is borrowed from whatever is free then, and the request fails if that is too little.
 */
public final class Heap {
    public static final long MAX_BYTES = Runtime.getRuntime().maxMemory();

    /** Keys and values. The fixed part is for the JVM's own objects, which count in a tiny heap. */
    public static final long DATA_BYTES = Math.max(percent(25), percent(60) - (8 << 20));
    /** All clients' unread requests, unsent replies, transactions, subscriptions and the like. */
    public static final long CLIENT_BYTES = percent(20);
    /** The replication backlog. */
    public static final long BACKLOG_BYTES = percent(6);
    /** The keys that tracking clients have read. */
    public static final long TRACKING_BYTES = percent(4);
    /** Compiled scripts. */
    public static final long SCRIPT_BYTES = percent(4);

    /** The most that a request may borrow for one purpose: a script's values, say, or its effects in the journal. */
    public static final long LOAN_BYTES = percent(25);
    /** Data stops growing when a collection leaves the heap this full, whoever has filled it. */
    public static final long CROWDED_BYTES = percent(82);

    private static final int CHECKED_BYTES = 256 * 1024;
    private static final long HEADROOM_BYTES = Math.max(Math.min(6 << 20, MAX_BYTES / 8), MAX_BYTES / 64);

    /** Counts many small allocations, and applies {@link #require} before they add up to much. */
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

    /** Allocates an array whose size a client decides, if {@link #require} allows. */
    public static byte[] allocate(int size) {
        require(size);
        return new byte[size];
    }

    /**
     * Refuses a large amount that would only just fit. Otherwise the next small allocation would fail instead, in the
     * event loop or in the host application, where nobody can answer it with an error.
     *
     * @throws OutOfMemoryError if that many bytes would leave the heap too little room
     */
    public static void require(long bytes) {
        if (bytes >= CHECKED_BYTES && !hasRoomFor(bytes)) {
            if (bytes < MAX_BYTES) {
                System.gc();
            }
            if (!hasRoomFor(bytes)) {
                throw new OutOfMemoryError("no room for " + bytes + " bytes");
            }
        }
    }

    /** With garbage that has not been collected yet. */
    public static long usedBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static boolean hasRoomFor(long bytes) {
        return MAX_BYTES - usedBytes() - HEADROOM_BYTES >= bytes;
    }

    private static long percent(int part) {
        return MAX_BYTES / 100 * part;
    }
}
