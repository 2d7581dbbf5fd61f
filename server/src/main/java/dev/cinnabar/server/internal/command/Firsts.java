package dev.cinnabar.server.internal.command;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Sorting of which only the beginning is wanted. Equal items stay in the order in which they were added. */
public final class Firsts<T> {
    private static final int MIN_PRESORTED = 32;

    private final long wanted;
    private final ToLongFunction<T> rank;
    private final Comparator<T> order;
    private final List<T> best = new ArrayList<>();
    private @Nullable T worst;

    /** An item must come before those of a higher {@code rank}. Items of one rank are left to {@code order}. */
    public Firsts(long wanted, ToLongFunction<T> rank, Comparator<T> order, boolean reversed) {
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

    /** Sorts numbers that hold the top of a rank and a position, which spares most visits to the items themselves. */
    private void sortByRank() {
        List<T> items = List.copyOf(best);
        long positionBits = -1L >>> Long.numberOfLeadingZeros(items.size());
        long[] keys = new long[items.size()];
        Arrays.setAll(keys, i -> (rank.applyAsLong(items.get(i)) & ~positionBits) | i);
        Arrays.sort(keys);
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
