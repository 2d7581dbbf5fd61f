package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueOutput;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.IntSupplier;

/** The items of a value's stored form: listed first, and then written in steps. */
final class Items {
    private static final int STEP_BYTES = 4 * Pages.PAGE_BYTES;

    private final ValueOutput out;

    /** Each writes one item, or a piece of one, and returns about how many bytes that was. */
    private final ArrayDeque<IntSupplier> steps = new ArrayDeque<>();

    Items(ValueOutput out) {
        this.out = out;
    }

    void numbers(long... values) {
        steps.add(() -> {
            Arrays.stream(values).forEach(out::writeLong);
            return values.length * Long.BYTES;
        });
    }

    void reals(double... values) {
        steps.add(() -> {
            Arrays.stream(values).forEach(out::writeDouble);
            return values.length * Double.BYTES;
        });
    }

    void string(byte[] bytes) {
        steps.add(() -> {
            out.writeString(Slice.of(bytes));
            return 1 + bytes.length;
        });
    }

    void string(Pages source, long from, long length) {
        steps.add(() -> {
            if (length <= STEP_BYTES) {
                out.writeString(Slice.of(source.read(from, (int) length)));
                return (int) length;
            }
            out.beginString(length);
            return appendFrom(source, from, from + length);
        });
    }

    private int appendFrom(Pages source, long from, long end) {
        int count = (int) Math.min(STEP_BYTES, end - from);
        out.append(Slice.of(source.read(from, count)));
        if (from + count < end) {
            steps.addFirst(() -> appendFrom(source, from + count, end));
        }
        return count;
    }

    /** Returns whether all has been written. */
    boolean writeSome() {
        for (long written = 0; written < STEP_BYTES && !steps.isEmpty(); ) {
            written += steps.remove().getAsInt();
        }
        return steps.isEmpty();
    }
}
