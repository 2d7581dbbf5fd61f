package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Tables;
import org.jspecify.annotations.Nullable;

/**
 * Sedgewick's quicksort with a median of three. The sort is not stable, and this variant leaves equal items in the same
 * order as Lua does. Items that defeat its choice of pivots, and would take quadratic time, go to a heapsort.
 */
final class Sorter {
    private final Frame frame;
    private final Frame inner;
    private final LuaTable table;
    private final @Nullable AbstractFunction order;

    Sorter(Frame frame, LuaTable table, @Nullable AbstractFunction order) {
        this.frame = frame;
        this.inner = frame.enterNative(new Object[] {table, order});
        this.table = table;
        this.order = order;
    }

    void sort() {
        int length = table.length();
        sort(1, length, 4 * (Integer.SIZE - Integer.numberOfLeadingZeros(length)) + 32);
    }

    private void sort(int low, int high, int splitsLeft) {
        while (low < high) {
            if (splitsLeft-- == 0) {
                heapsort(low - 1, high - low + 1);
                return;
            }
            int middle = (low + high) >>> 1;
            orderPair(low, high);
            if (high - low > 1 && !orderPair(low, middle)) {
                orderPair(middle, high);
            }
            if (high - low <= 2) {
                return;
            }
            int split = partition(low, middle, high);
            // Recursing only into the smaller side bounds the stack.
            if (split - low < high - split) {
                sort(low, split - 1, splitsLeft);
                low = split + 1;
            } else {
                sort(split + 1, high, splitsLeft);
                high = split - 1;
            }
        }
    }

    /** Sorts the {@code count} items that follow {@code base}. */
    private void heapsort(int base, int count) {
        for (int parent = count / 2; parent > 0; parent--) {
            sink(base, parent, count);
        }
        for (int last = count; last > 1; last--) {
            swap(base + 1, base + last);
            sink(base, 1, last - 1);
        }
    }

    private void sink(int base, int parent, int count) {
        while (parent <= count / 2) {
            int child = 2 * parent;
            if (child < count && before(table.get(base + child), table.get(base + child + 1))) {
                child++;
            }
            if (!orderPair(base + child, base + parent)) {
                return;
            }
            parent = child;
        }
    }

    private int partition(int low, int middle, int high) {
        Object pivot = table.get(middle);
        swap(middle, high - 1);
        int up = low;
        int down = high - 1;
        while (true) {
            while (before(table.get(++up), pivot)) {
                requireConsistent(up <= high);
            }
            while (before(pivot, table.get(--down))) {
                requireConsistent(down >= low);
            }
            if (down < up) {
                swap(high - 1, up);
                return up;
            }
            swap(up, down);
        }
    }

    private void requireConsistent(boolean inRange) {
        if (!inRange) {
            throw frame.error("invalid order function for sorting");
        }
    }

    private boolean orderPair(int first, int second) {
        boolean reversed = before(table.get(second), table.get(first));
        if (reversed) {
            swap(first, second);
        }
        return reversed;
    }

    private boolean before(@Nullable Object a, @Nullable Object b) {
        inner.work(1);
        return order == null
                ? Operators.less(inner, a, b, false)
                : LuaValues.isTrue(Operators.apply(inner, order, a, b));
    }

    private void swap(int first, int second) {
        Object kept = Builtin.writable(frame, table).get(first);
        Tables.store(table, frame, first, table.get(second));
        Tables.store(table, frame, second, kept);
    }
}
