package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.internal.base.bytes.Murmur2;

/**
 * RedisBloom's filter. Probe k of an item is (a + k × b) mod bits, unsigned, where a is the item's MurmurHash64A under that hash's own
 * multiplier as the seed, and b its hash under the seed a.
 *
 * <p>It is stored as the number of items, the number of layers, the options and the expansion. Each layer follows with its capacity,
 * error rate, probes, bits per item, bits, a zero, its bitmap and its number of items.
 */
final class RedisBloomType extends BloomType {
    static final RedisBloomType TYPE = new RedisBloomType();
    static final double MAX_ERROR_RATE = 0.25;

    /** The options of every filter since RedisBloom 2: sizes that are no power of two, and hashes of 64 bits. */
    private static final int USUAL_OPTIONS = 5;

    private static final int NOT_SCALING = 8;
    private static final int FIRST_VERSION_WITH_EXPANSION = 4;
    private static final int DEFAULT_EXPANSION = 2;
    private static final int MAX_PROBES = 1100;
    private static final long SEED = 0xC6A4A7935BD1E995L;

    /** RedisBloom rounds this to 15 digits, which decides the size of some layers. */
    private static final double LN_2_SQUARED = 0.480453013918201;

    private RedisBloomType() {
        super("MBbloom--", FIRST_VERSION_WITH_EXPANSION);
    }

    static double bitsPerItem(double errorRate) {
        return -StrictMath.log(errorRate) / LN_2_SQUARED;
    }

    @Override
    long bitmapBytes(long capacity, double errorRate) {
        long bits = (long) Math.min((double) capacity * bitsPerItem(errorRate), (double) (Pages.MAX_BYTES * Byte.SIZE));
        return (Math.max(1, bits) + Long.SIZE - 1) / Long.SIZE * Long.BYTES;
    }

    @Override
    int probes(double errorRate) {
        return (int) Math.ceil(LN_2 * bitsPerItem(errorRate));
    }

    @Override
    long firstHash(Slice item, long seed) {
        return Murmur2.hash64(item, SEED);
    }

    @Override
    long secondHash(Slice item, long firstHash) {
        return Murmur2.hash64(item, firstHash);
    }

    @Override
    long firstProbe(long firstHash, int layerNumber) {
        return firstHash;
    }

    @Override
    long position(long probe, long bits) {
        return Long.remainderUnsigned(probe, bits);
    }

    static int options(BloomFilter filter) {
        return USUAL_OPTIONS | (filter.expansion() == 0 ? NOT_SCALING : 0);
    }

    static long storedExpansion(BloomFilter filter) {
        return filter.expansion() == 0 ? DEFAULT_EXPANSION : filter.expansion();
    }

    /** Derives the expansion from the stored options and the stored expansion; negative if the options are unknown. */
    static long expansion(long options, long stored) {
        if (options == (USUAL_OPTIONS | NOT_SCALING)) {
            return 0;
        }
        return options == USUAL_OPTIONS && stored > 0 && stored <= BloomPlan.MAX_EXPANSION ? stored : -1;
    }

    static boolean isSound(BloomFilter.Layer layer, long bits) {
        return layer.capacity() > 0
                && layer.items() >= 0
                && layer.items() <= layer.capacity()
                && Settings.isRatio(layer.errorRate())
                && layer.probes() > 0
                && layer.probes() <= MAX_PROBES
                && layer.bytes() > 0
                && layer.bytes() < Pages.MAX_BYTES
                && bits == layer.bytes() * Byte.SIZE;
    }

    @Override
    void list(BloomFilter filter, Items items) {
        items.numbers(filter.items(), filter.layerCount(), options(filter), storedExpansion(filter));
        for (long at : filter.positions()) {
            BloomFilter.Layer layer = filter.layer(at);
            items.numbers(layer.capacity());
            items.reals(layer.errorRate());
            items.numbers(layer.probes());
            items.reals(bitsPerItem(layer.errorRate()));
            items.numbers(layer.bytes() * Byte.SIZE, 0);
            items.string(filter.data, BloomFilter.bitmapOf(at), layer.bytes());
            items.numbers(layer.items());
        }
    }

    @Override
    public BloomFilter read(ValueInput in, int version) {
        in.readLong(); // the sum of the layers' items
        long layers = in.readLong(1, BloomPlan.MAX_LAYERS);
        long expansion =
                expansion(in.readLong(), version < FIRST_VERSION_WITH_EXPANSION ? DEFAULT_EXPANSION : in.readLong());
        in.check(expansion >= 0, "its options are unknown, or those of RedisBloom 1");
        BloomFilter filter = new BloomFilter(this, expansion, REDIS_TIGHTENING, 0);
        for (long i = 0; i < layers; i++) {
            long capacity = in.readLong();
            double errorRate = in.readDouble();
            int probes = (int) in.readLong(1, MAX_PROBES);
            in.readDouble(); // the bits per item
            long bits = in.readLong();
            in.readLong(0, 0);
            Slice bitmap = in.readString();
            BloomFilter.Layer layer = new BloomFilter.Layer(capacity, errorRate, bitmap.length(), probes, 0);
            in.check(isSound(layer, bits), "a layer is impossible");
            in.reserve(bitmap.length());
            filter.data.write(filter.append(layer), bitmap);
            filter.setLastItems(in.readLong(0, capacity));
        }
        return filter;
    }
}
