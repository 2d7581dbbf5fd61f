package dev.cinnabar.server.internal.probabilistic;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import java.util.ArrayList;
import java.util.List;

/**
 * A filter with a seed and a tightening ratio of its own, as valkey-bloom's have. The hash differs from valkey-bloom's, which would
 * answer wrongly from these bits; under this type's name it refuses them instead.
 *
 * <p>A layer for n items at rate p has ceil(-n ln p / (8 ln² 2)) bytes and round(-log₂ p) probes, at least one. An item's hash is
 * komihash 5.0 under the seed. Probe k of layer i, both from 0, mixes hash + i + k × 0x9E3779B97F4A7C15 with SplitMix64's finaliser,
 * and scales the top 63 bits to the layer's number of bits.
 *
 * <p>It is stored as the seed, the first layer's capacity and error rate, the expansion, the tightening, the number of layers and
 * the number of items in the last. Then come each layer's bits, in strings of 16,384 bytes.
 */
final class SeededBloomType extends BloomType {
    static final SeededBloomType TYPE = new SeededBloomType();
    private static final int STRING_BYTES = 1 << 14;

    private SeededBloomType() {
        super("cinnbloom", 1);
    }

    @Override
    public String label() {
        return "bloomfltr";
    }

    @Override
    long bitmapBytes(long capacity, double errorRate) {
        double bytes = Math.ceil((double) capacity * -StrictMath.log(errorRate) / (LN_2 * LN_2) / Byte.SIZE);
        return Math.min((long) bytes, Pages.MAX_BYTES);
    }

    @Override
    int probes(double errorRate) {
        return (int) Math.max(1, Math.round(-StrictMath.log(errorRate) / LN_2));
    }

    @Override
    long firstHash(Slice item, long seed) {
        return Hashing.komihash5_0(seed).hashBytesToLong(item.array(), item.offset(), item.length());
    }

    @Override
    long secondHash(Slice item, long firstHash) {
        return SplitMix.STEP;
    }

    @Override
    long firstProbe(long firstHash, int layerNumber) {
        return firstHash + layerNumber;
    }

    /** Each probe is a SplitMix64 output of its own: plain double hashing misses the error rate in small filters. */
    @Override
    long position(long probe, long bits) {
        return Math.multiplyHigh(SplitMix.mix(probe) >>> 1, bits << 1);
    }

    @Override
    void list(BloomFilter filter, Items items) {
        BloomPlan first = filter.firstPlan();
        long[] positions = filter.positions();
        items.numbers(filter.seed(), first.capacity());
        items.reals(first.errorRate());
        items.numbers(first.expansion());
        items.reals(first.tightening());
        items.numbers(
                positions.length, filter.layer(positions[positions.length - 1]).items());
        for (long at : positions) {
            long bytes = filter.layer(at).bytes();
            for (long done = 0; done < bytes; done += STRING_BYTES) {
                items.string(filter.data, BloomFilter.bitmapOf(at) + done, Math.min(STRING_BYTES, bytes - done));
            }
        }
    }

    @Override
    public BloomFilter read(ValueInput in, int version) {
        in.check(version == version(), "its version is unknown");
        long seed = in.readLong();
        BloomPlan plan = new BloomPlan(
                this, in.readLong(1, Long.MAX_VALUE), ratio(in), in.readLong(0, BloomPlan.MAX_EXPANSION), ratio(in));
        long layers = in.readLong(1, BloomPlan.MAX_LAYERS);
        long lastItems = in.readLong(0, Long.MAX_VALUE);
        BloomFilter filter = new BloomFilter(this, plan.expansion(), plan.tightening(), seed);
        for (int i = 0; i < layers; i++, plan = plan.next()) {
            long items = i == layers - 1 ? lastItems : plan.capacity();
            in.check(items <= plan.capacity() && plan.obstacle(i, Long.MAX_VALUE) == null, "a layer is impossible");
            // The stated size is not trusted: memory is allocated as the bytes arrive.
            List<byte[]> strings = new ArrayList<>();
            for (long left = plan.bitmapBytes(); left > 0; left -= STRING_BYTES) {
                Slice string = in.readString();
                in.check(string.length() == Math.min(left, STRING_BYTES), "a layer is not of its size");
                strings.add(string.toArray());
            }
            in.reserve(plan.bytes());
            long at = filter.append(plan, items);
            for (byte[] string : strings) {
                filter.data.write(at, Slice.of(string));
                at += string.length;
            }
        }
        return filter;
    }

    private static double ratio(ValueInput in) {
        double value = in.readDouble();
        in.check(Settings.isRatio(value), "a ratio is out of range");
        return value;
    }
}
