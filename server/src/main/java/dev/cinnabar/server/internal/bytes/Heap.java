package dev.cinnabar.server.internal.bytes;

/** Allocates the arrays whose size a client decides. */
public final class Heap {
    private static final int CHECKED_BYTES = 256 * 1024;
    private static final long HEADROOM_BYTES =
            Math.max(6 << 20, Runtime.getRuntime().maxMemory() / 64);

    private Heap() {}

    /**
     * Refuses a large array that would only just fit. Otherwise the next small allocation would fail instead, in the event
     * loop or in the host application, where nobody can answer it with an error.
     *
     * @throws OutOfMemoryError if the array would leave the heap too little room
     */
    public static byte[] allocate(int size) {
        if (size >= CHECKED_BYTES && !hasRoomFor(size)) {
            System.gc();
            if (!hasRoomFor(size)) {
                throw new OutOfMemoryError("no room for " + size + " bytes");
            }
        }
        return new byte[size];
    }

    private static boolean hasRoomFor(int size) {
        Runtime jvm = Runtime.getRuntime();
        return jvm.maxMemory() - (jvm.totalMemory() - jvm.freeMemory()) - size >= HEADROOM_BYTES;
    }
}
