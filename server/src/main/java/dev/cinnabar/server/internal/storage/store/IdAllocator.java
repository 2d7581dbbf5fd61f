package dev.cinnabar.server.internal.storage.store;

/** Hands out small numbers for places in an array, reusing those that were released. */
final class IdAllocator {
    private final LongList released = new LongList();
    private int limit;

    int take() {
        return released.size() > 0 ? (int) released.removeLast() : limit++;
    }

    void release(int number) {
        released.add(number);
    }

    /** Every number handed out is below this. */
    int limit() {
        return limit;
    }
}
