package dev.cinnabar.server.internal.command.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A partial sort that keeps only the first N items. Equal items stay in the order in which they were added. */
public final class PartialSort<T> {
    private static final int MIN_PRESORTED = 32;

    private final long wanted;
    private final ToLongFunction<T> rank;
    private final Comparator<T> order;
    private final List<T> best = new ArrayList<>();
    private @Nullable T worst;

    /**
     * Items are ordered by {@code rank} first, which must agree with {@code order}. Ties in rank are broken by
     * {@code order}.
     */
    public PartialSort(long wanted, ToLongFunction<T> rank, Comparator<T> order, boolean reversed) {
        this.rank = reversed ? item -> ~rank.applyAsLong(item) : rank;
        this.wanted = wanted;
        this.order = reversed ? order.reversed() : order;
    }

    /** Whether {@code item} may still be among the first, and so is worth adding. */
    public boolean admits(T item) {
        return wanted > 0 && (worst == null || order.compare(item, worst) < 0);
    }

    public void add(T item) {
        best.add(item);
        if (best.size() / 2 == wanted) {
            worst = sorted().get(best.size() - 1);
        }
    }

    public List<T> sorted() {
        if (best.size() < MIN_PRESORTED) {
            best.sort(order);
        } else {
            sortByRank();
        }
        best.subList((int) Math.min(wanted, best.size()), best.size()).clear();
        return best;
    }

    /** Sorts longs that pack each item's rank and position, so that most comparisons need not touch the items. */
    private void sortByRank() {
        List<T> items = List.copyOf(best);
        long positionBits = -1L >>> Long.numberOfLeadingZeros(items.size());
        long[] unsorted = new long[items.size()];
        Arrays.setAll(unsorted, i -> (rank.applyAsLong(items.get(i)) & ~positionBits) | i);
        long[] keys = RadixSort.sort(unsorted, ~positionBits);
        for (int from = 0, to = 0; from < keys.length; from = to) {
            for (; to < keys.length && (keys[to] | positionBits) == (keys[from] | positionBits); to++) {
                best.set(to, items.get((int) (keys[to] & positionBits)));
            }
            if (to - from > 1) {
                best.subList(from, to).sort(order);
            }
        }
    }
}
