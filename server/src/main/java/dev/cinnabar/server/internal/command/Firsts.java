package dev.cinnabar.server.internal.command;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Sorting of which only the beginning is wanted. */
public final class Firsts {
    private Firsts() {}

    /** The first {@code count} items in {@code order}, which keeps equal items as they were. It may reorder the list. */
    public static <T> List<T> of(List<T> items, long count, Comparator<T> order) {
        if (count == 0 || count > items.size() / 4) {
            items.sort(order);
            return items.subList(0, (int) Math.min(count, items.size()));
        }
        int wanted = (int) count;
        List<T> best = new ArrayList<>();
        T worst = null;
        for (T item : items) {
            if (worst == null || order.compare(item, worst) < 0) {
                best.add(item);
            }
            if (best.size() == 2 * wanted) {
                best.sort(order);
                best.subList(wanted, best.size()).clear();
                worst = best.get(wanted - 1);
            }
        }
        best.sort(order);
        return best.subList(0, wanted);
    }
}
