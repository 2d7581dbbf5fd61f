package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;
import org.jspecify.annotations.Nullable;

/**
 * A stack of fixed-size Bloom filters, the layers, of which the last takes new items. The filter's header is followed by each
 * layer's header and bits. A layer is known by its position. Bit 0 is the lowest of the first byte.
 */
final class BloomFilter extends PagedType.Value {
    static final int HEADER_BYTES = 32;
    private static final int LAYER_COUNT = 0;
    private static final int EXPANSION = 4;
    private static final int LAST_LAYER = 8;
    private static final int SEED = 16;
    private static final int TIGHTENING = 24;

    private static final int LAYER_HEADER_BYTES = 64;
    private static final int PREVIOUS = 0;
    private static final int NUMBER = 8;
    private static final int BITS = 16;
    private static final int PROBES = 24;
    private static final int ITEMS = 32;
    private static final int CAPACITY = 40;
    private static final int ERROR_RATE = 48;

    /** A layer's description. */
    record Layer(long capacity, double errorRate, long bytes, int probes, long items) {}

    BloomType type;

    /** The hashes of the item that was looked for last. */
    private long firstHash;

    private long secondHash;

    BloomFilter(BloomType type, Pages data) {
        super(data);
        this.type = type;
    }

    /** The caller must then {@link #append} the first layer. */
    BloomFilter(BloomType type, long expansion, double tightening, long seed) {
        this(type, new Pages(HEADER_BYTES));
        data.putInt(EXPANSION, (int) expansion);
        data.putDouble(TIGHTENING, tightening);
        data.putLong(SEED, seed);
    }

    static long layerBytes(long bitmapBytes) {
        return LAYER_HEADER_BYTES + ((bitmapBytes + Long.BYTES - 1) & -Long.BYTES);
    }

    long expansion() {
        return data.getUnsignedInt(EXPANSION);
    }

    double tightening() {
        return data.getDouble(TIGHTENING);
    }

    long seed() {
        return data.getLong(SEED);
    }

    int layerCount() {
        return data.getInt(LAYER_COUNT);
    }

    /** The positions of the layers, oldest first. */
    long[] positions() {
        long[] positions = new long[layerCount()];
        for (long at = data.getLong(LAST_LAYER); at != 0; at = data.getLong(at + PREVIOUS)) {
            positions[data.getInt(at + NUMBER)] = at;
        }
        return positions;
    }

    Layer layer(long at) {
        return new Layer(
                data.getLong(at + CAPACITY),
                data.getDouble(at + ERROR_RATE),
                data.getLong(at + BITS) / Byte.SIZE,
                data.getInt(at + PROBES),
                data.getLong(at + ITEMS));
    }

    static long bitmapOf(long layer) {
        return layer + LAYER_HEADER_BYTES;
    }

    long items() {
        return total(ITEMS);
    }

    long capacity() {
        return total(CAPACITY);
    }

    private long total(int field) {
        long total = 0;
        for (long at = data.getLong(LAST_LAYER); at != 0; at = data.getLong(at + PREVIOUS)) {
            total += data.getLong(at + field);
        }
        return total;
    }

    BloomPlan firstPlan() {
        return planOf(HEADER_BYTES);
    }

    /** The layer that a new item needs; null if the last has room. */
    @Nullable
    BloomPlan neededLayer() {
        long last = data.getLong(LAST_LAYER);
        return data.getLong(last + ITEMS) < data.getLong(last + CAPACITY)
                ? null
                : planOf(last).next();
    }

    private BloomPlan planOf(long at) {
        return new BloomPlan(
                type, data.getLong(at + CAPACITY), data.getDouble(at + ERROR_RATE), expansion(), tightening());
    }

    /** Adds a layer with no bit set, and returns the position of its bits. */
    long append(BloomPlan plan, long items) {
        return append(plan.layer(items));
    }

    long append(Layer layer) {
        long at = data.length();
        data.resize(at + layerBytes(layer.bytes));
        data.putLong(at + PREVIOUS, data.getLong(LAST_LAYER));
        data.putInt(at + NUMBER, layerCount());
        data.putLong(at + BITS, layer.bytes * Byte.SIZE);
        data.putInt(at + PROBES, layer.probes);
        data.putLong(at + ITEMS, layer.items);
        data.putLong(at + CAPACITY, layer.capacity);
        data.putDouble(at + ERROR_RATE, layer.errorRate);
        data.putLong(LAST_LAYER, at);
        data.putInt(LAYER_COUNT, layerCount() + 1);
        return bitmapOf(at);
    }

    void setLastItems(long items) {
        data.putLong(data.getLong(LAST_LAYER) + ITEMS, items);
    }

    boolean contains(Slice item) {
        firstHash = type.firstHash(item, seed());
        secondHash = type.secondHash(item, firstHash);
        // The newest layer holds the most items.
        for (long at = data.getLong(LAST_LAYER); at != 0; at = data.getLong(at + PREVIOUS)) {
            if (isIn(at)) {
                return true;
            }
        }
        return false;
    }

    /** Reads four bits before it looks at any, so that their cache misses overlap and the branch is seldom mispredicted. */
    private boolean isIn(long layer) {
        long bits = data.getLong(layer + BITS);
        int probes = data.getInt(layer + PROBES);
        long probe = type.firstProbe(firstHash, data.getInt(layer + NUMBER));
        int found = 1;
        for (int i = 1; i <= probes; i++, probe += secondHash) {
            long bit = type.position(probe, bits);
            found &= data.getByte(bitmapOf(layer) + (bit >>> 3)) >>> (bit & 7);
            if (i % 4 == 0 && found == 0) {
                return false;
            }
        }
        return found != 0;
    }

    /** Adds the item that {@link #contains} has just failed to find. No layer may be {@linkplain #neededLayer needed}. */
    void addMissing() {
        long layer = data.getLong(LAST_LAYER);
        long bits = data.getLong(layer + BITS);
        long probe = type.firstProbe(firstHash, data.getInt(layer + NUMBER));
        for (int left = data.getInt(layer + PROBES); left > 0; left--, probe += secondHash) {
            long bit = type.position(probe, bits);
            long at = bitmapOf(layer) + (bit >>> 3);
            data.putByte(at, data.getByte(at) | 1 << (bit & 7));
        }
        data.addToLong(layer + ITEMS, 1);
    }
}
