package dev.cinnabar.toolkit.cache;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/**
 * An exact counter for local hits, where an atomic update would be a third of the cost. The first thread to come to a cell
 * owns it and counts without one; threads that find theirs taken use the adder.
 */
final class HitCounter extends LongAdder {
    private static final long serialVersionUID = 1;
    private static final int CELLS = 256;

    /** A cell is a cache line, which starts with its owner's id and its count. */
    private static final int STRIDE = 8;

    private final AtomicLongArray cells = new AtomicLongArray(CELLS * STRIDE);

    @Override
    public void increment() {
        long thread = Thread.currentThread().getId();
        int cell = ((int) thread & (CELLS - 1)) * STRIDE;
        long owner = cells.getPlain(cell);
        if (owner == thread || (owner == 0 && cells.compareAndSet(cell, 0, thread))) {
            cells.setOpaque(cell + 1, cells.getPlain(cell + 1) + 1);
        } else {
            super.increment();
        }
    }

    @Override
    public long sum() {
        return super.sum()
                + IntStream.range(0, CELLS)
                        .mapToLong(cell -> cells.get(cell * STRIDE + 1))
                        .sum();
    }
}
