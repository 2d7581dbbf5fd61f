package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.internal.base.bytes.Murmur2;
import java.util.List;

/**
 * A count-min sketch in RedisBloom's layout: rows of unsigned 32-bit counters, which stop at their greatest value. In row i an item
 * has the counter at its 32-bit MurmurHash2 under the seed i, modulo the width. It is stored as the width, the depth, the sum of all
 * increments and the counters.
 */
final class CountMinSketch extends PagedType.Value {
    static final long MAX_COUNT = 0xFFFFFFFFL;

    private static final int WIDTH = 0;
    private static final int DEPTH = 8;
    private static final int TOTAL = 16;
    private static final int HEADER_BYTES = 24;

    static final DataType<CountMinSketch> TYPE = new PagedType<>("CMSk-TYPE", 0) {
        @Override
        CountMinSketch view(Pages data) {
            return new CountMinSketch(data);
        }

        @Override
        void list(CountMinSketch sketch, Items items) {
            items.numbers(sketch.width(), sketch.depth(), sketch.total());
            items.string(sketch.data, HEADER_BYTES, sketch.data.length() - HEADER_BYTES);
        }

        @Override
        public CountMinSketch read(ValueInput in, int version) {
            long width = in.readLong(1, Long.MAX_VALUE);
            long depth = in.readLong(1, Long.MAX_VALUE);
            long total = in.readLong();
            Slice counters = in.readString();
            in.check(counters.length() == counterBytes(width, depth), "the counters are not of its size");
            in.reserve(counters.length());
            CountMinSketch sketch = new CountMinSketch(width, depth);
            sketch.data.putLong(TOTAL, total);
            sketch.data.write(HEADER_BYTES, counters);
            return sketch;
        }
    };

    private CountMinSketch(Pages data) {
        super(data);
    }

    CountMinSketch(long width, long depth) {
        super(new Pages(HEADER_BYTES + counterBytes(width, depth)));
        data.putLong(WIDTH, width);
        data.putLong(DEPTH, depth);
    }

    /** The size of all counters, capped at {@link Pages#MAX_BYTES}, which is too large to allocate. */
    static long counterBytes(long width, long depth) {
        return (long) Math.min((double) width * (double) depth * Integer.BYTES, (double) Pages.MAX_BYTES);
    }

    long width() {
        return data.getLong(WIDTH);
    }

    long depth() {
        return data.getLong(DEPTH);
    }

    long total() {
        return data.getLong(TOTAL);
    }

    private static long position(Slice item, long row, long width) {
        return HEADER_BYTES
                + (row * width + Integer.toUnsignedLong(Murmur2.hash32(item, (int) row)) % width) * Integer.BYTES;
    }

    long estimate(Slice item) {
        long least = MAX_COUNT;
        for (long row = 0, width = width(), depth = depth(); row < depth; row++) {
            least = Math.min(least, data.getUnsignedInt(position(item, row, width)));
        }
        return least;
    }

    /** Returns the new estimate. */
    long add(Slice item, long amount) {
        long least = MAX_COUNT;
        for (long row = 0, width = width(), depth = depth(); row < depth; row++) {
            long at = position(item, row, width);
            long count = Math.min(MAX_COUNT, data.getUnsignedInt(at) + Math.min(MAX_COUNT, amount));
            data.putInt(at, (int) count);
            least = Math.min(least, count);
        }
        data.addToLong(TOTAL, amount);
        return least;
    }

    /** Makes this empty sketch the weighted sum of others of its size, or throws {@link ArithmeticException}. */
    void sum(List<CountMinSketch> sources, long[] weights) {
        long total = 0;
        for (int i = 0; i < weights.length; i++) {
            total = Math.addExact(total, Math.multiplyExact(sources.get(i).total(), weights[i]));
        }
        data.putLong(TOTAL, within(total, Long.MAX_VALUE));
        for (long at = HEADER_BYTES; at < data.length(); at += Integer.BYTES) {
            long count = 0;
            for (int i = 0; i < weights.length; i++) {
                count = Math.addExact(
                        count, Math.multiplyExact(sources.get(i).data.getUnsignedInt(at), weights[i]));
            }
            data.putInt(at, (int) within(count, MAX_COUNT));
        }
    }

    private static long within(long count, long most) {
        if (count < 0 || count > most) {
            throw new ArithmeticException("a count is out of range");
        }
        return count;
    }
}
