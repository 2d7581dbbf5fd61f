package dev.cinnabar.server.internal.command.bloom;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import org.jspecify.annotations.Nullable;

/**
 * How a filter grows. Each layer holds {@code expansion} times the items of the one before, at {@code tightening} times
 * its error rate. An expansion of zero means that the filter does not grow.
 */
record Growth(long expansion, double tightening) {
    /** Every lookup asks each layer, so their number is bounded. */
    static final int MAX_LAYERS = 4096;

    static final CommandException TOO_LARGE = Errors.of("operation exceeds bloom object memory limit");
    static final CommandException TOO_EXACT = Errors.of("false positive degrades to 0 on scale out");
    private static final CommandException TOO_MANY_LAYERS = Errors.of("bloom object reached max number of filters");
    private static final CommandException FULL = Errors.of("non scaling filter is full");

    /** The capacity at which a filter stops growing, and the error that it then gives. */
    record Ceiling(long capacity, CommandException cause) {}

    boolean scales() {
        return expansion > 0;
    }

    Layer.Plan after(Layer.Plan last) {
        boolean overflows = scales() && last.capacity() > Long.MAX_VALUE / expansion;
        return new Layer.Plan(overflows ? Long.MAX_VALUE : last.capacity() * expansion, last.errorRate() * tightening);
    }

    /** Why {@code next} cannot follow {@code layers} others in the bytes that are left; null if it can. */
    @Nullable
    CommandException obstacle(Layer.Plan next, int layers, double bytesLeft) {
        if (layers > 0 && !scales()) {
            return FULL;
        } else if (layers > 0 && next.errorRate() <= Double.MIN_NORMAL) {
            return TOO_EXACT;
        } else if (layers == MAX_LAYERS) {
            return TOO_MANY_LAYERS;
        }
        return next.bytes() > bytesLeft ? TOO_LARGE : null;
    }

    Ceiling ceiling(Layer.Plan first, long maxBytes) {
        double bytesLeft = (double) (maxBytes - BloomFilter.OVERHEAD_BYTES);
        long capacity = 0;
        Layer.Plan plan = first;
        for (int layers = 0; ; layers++) {
            CommandException obstacle = obstacle(plan, layers, bytesLeft);
            if (obstacle != null) {
                return new Ceiling(capacity, obstacle);
            }
            capacity += Math.min(plan.capacity(), Long.MAX_VALUE - capacity);
            bytesLeft -= plan.bytes();
            plan = after(plan);
        }
    }
}
