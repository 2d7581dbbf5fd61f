package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.ErrorReply;
import org.jspecify.annotations.Nullable;

/**
 * The size of one layer of a Bloom filter, and how the next follows from it. It uses StrictMath, so that a replica
 * computes the same sizes.
 *
 * @param expansion the next layer's capacity as a multiple of this one's, or zero if the filter does not grow
 * @param tightening the same for the error rate
 */
record BloomPlan(BloomType type, long capacity, double errorRate, long expansion, double tightening) {
    static final long MAX_EXPANSION = 0xFFFFFFFFL;

    /** Every lookup asks each layer, so their number is bounded. */
    static final int MAX_LAYERS = 4096;

    static final ErrorReply TOO_LARGE = new ErrorReply("ERR operation exceeds bloom object memory limit");
    static final ErrorReply TOO_EXACT = new ErrorReply("ERR false positive degrades to 0 on scale out");
    private static final ErrorReply TOO_MANY_LAYERS = new ErrorReply("ERR bloom object reached max number of filters");
    private static final ErrorReply FULL = new ErrorReply("ERR non scaling filter is full");

    /** The capacity at which a filter stops growing, and the error that it then gives. */
    record Ceiling(long capacity, ErrorReply cause) {}

    long bitmapBytes() {
        return type.bitmapBytes(capacity, errorRate);
    }

    /** The bytes that the layer adds to the filter. */
    long bytes() {
        return BloomFilter.layerBytes(bitmapBytes());
    }

    BloomFilter.Layer layer(long items) {
        return new BloomFilter.Layer(capacity, errorRate, bitmapBytes(), type.probes(errorRate), items);
    }

    BloomPlan next() {
        boolean overflows = expansion > 0 && capacity > Long.MAX_VALUE / expansion;
        return new BloomPlan(
                type, overflows ? Long.MAX_VALUE : capacity * expansion, errorRate * tightening, expansion, tightening);
    }

    /** The error for adding this layer to a filter that has {@code layers} already; null if it may be added. */
    @Nullable
    ErrorReply obstacle(int layers, long bytesLeft) {
        if (layers > 0 && expansion == 0) {
            return FULL;
        } else if (errorRate <= (layers > 0 ? Double.MIN_NORMAL : 0)) {
            return TOO_EXACT;
        } else if (layers == MAX_LAYERS) {
            return TOO_MANY_LAYERS;
        }
        return bytes() > Math.min(bytesLeft, Pages.MAX_BYTES) ? TOO_LARGE : null;
    }

    /** How far a filter that starts with this layer can grow. */
    Ceiling ceiling(long maxBytes) {
        long bytesLeft = maxBytes - BloomFilter.HEADER_BYTES;
        long total = 0;
        BloomPlan plan = this;
        for (int layers = 0; ; layers++) {
            ErrorReply obstacle = plan.obstacle(layers, bytesLeft);
            if (obstacle != null) {
                return new Ceiling(total, obstacle);
            }
            total += Math.min(plan.capacity, Long.MAX_VALUE - total);
            bytesLeft -= plan.bytes();
            plan = plan.next();
        }
    }
}
