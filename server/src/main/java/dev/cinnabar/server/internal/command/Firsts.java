package dev.cinnabar.server.internal.command;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorting of which only the beginning is wanted. Equal items stay in the order in which they were added. */
public final class Firsts<T> {
    private final long wanted;
    private final Comparator<T> order;
    private final List<T> best = new ArrayList<>();
    private @Nullable T worst;

    public Firsts(long wanted, Comparator<T> order) {
        this.wanted = wanted;
        this.order = order;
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
        best.sort(order);
        best.subList((int) Math.min(wanted, best.size()), best.size()).clear();
        return best;
    }
}
