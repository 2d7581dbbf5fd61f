package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;

/**
 * The two kinds of Bloom filter. They differ in how an item is hashed to its bits, which is part of the stored format.
 */
abstract class BloomType extends PagedType<BloomFilter> {
    static final double REDIS_TIGHTENING = 0.5;
    static final double LN_2 = StrictMath.log(2);

    BloomType(String name, int version) {
        super(name, version);
    }

    /** The size of a layer's bitmap, capped at {@link Pages#MAX_BYTES}, which is too large to allocate. */
    abstract long bitmapBytes(long capacity, double errorRate);

    abstract int probes(double errorRate);

    abstract long firstHash(Slice item, long seed);

    /** The distance between probes. */
    abstract long secondHash(Slice item, long firstHash);

    abstract long firstProbe(long firstHash, int layerNumber);

    abstract long position(long probe, long bits);

    @Override
    final BloomFilter view(Pages data) {
        return new BloomFilter(this, data);
    }

    @Override
    public final char eventClass() {
        return 'g';
    }
}
