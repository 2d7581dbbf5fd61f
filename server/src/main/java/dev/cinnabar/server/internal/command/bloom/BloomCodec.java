package dev.cinnabar.server.internal.command.bloom;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import dev.cinnabar.server.internal.rdb.ValueReader;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.util.ArrayList;
import java.util.List;

/**
 * A filter in RDB: a module's value under a name of our own. The hash differs from valkey-bloom's, which would answer
 * wrongly from these bits; under this name it refuses them instead. docs/formats.md gives the layout.
 */
public final class BloomCodec implements ValueReader, ValueWriter {
    private static final String TYPE_NAME = "cinnbloom";
    private static final int VERSION = 1;
    private static final int PAGES_PER_STEP = 4;

    private BloomCodec() {}

    public static void register(Rdb rdb) {
        BloomCodec codec = new BloomCodec();
        rdb.addModuleReader(TYPE_NAME, codec);
        rdb.addWriter(entry -> entry.is(ValueType.BLOOM), codec);
    }

    @Override
    public int type(Entry entry) {
        return RdbCode.MODULE;
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        new Writing(requireNonNull(BloomFilter.of(entry)), out).write(Long.MAX_VALUE);
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        Writing writing = new Writing(requireNonNull(BloomFilter.of(entry)).copy(), out);
        return count -> writing.write(Math.max(PAGES_PER_STEP, count / Layer.PAGE_BYTES));
    }

    private static final class Writing {
        private final List<Layer> layers;
        private final RdbOutput out;
        private int layer;
        private int page;

        Writing(BloomFilter filter, RdbOutput out) {
            this.out = out;
            layers = filter.layers();
            out.writeLength(RdbCode.moduleId(TYPE_NAME, VERSION));
            number(filter.seed);
            number(filter.firstPlan().capacity());
            ratio(filter.firstPlan().errorRate());
            number(filter.growth.expansion());
            ratio(filter.growth.tightening());
            number(layers.size());
            number(layers.get(layers.size() - 1).items);
        }

        /** Writes up to so many pages, and returns whether the value is complete. */
        boolean write(long pages) {
            for (long left = pages; left > 0 && layer < layers.size(); left--) {
                out.writeLength(RdbCode.MODULE_STRING);
                out.writeString(new Bytes(layers.get(layer).pages[page++]));
                if (page == layers.get(layer).pages.length) {
                    page = 0;
                    if (++layer == layers.size()) {
                        out.writeLength(RdbCode.MODULE_END);
                    }
                }
            }
            return layer == layers.size();
        }

        private void number(long value) {
            out.writeLength(RdbCode.MODULE_UNSIGNED);
            out.writeLength(value);
        }

        private void ratio(double value) {
            out.writeLength(RdbCode.MODULE_DOUBLE);
            out.writeDouble(value);
        }
    }

    @Override
    public Entry read(RdbInput in, int version, Database database, Bytes key) {
        if (version != VERSION) {
            throw RdbException.unsupported("a Bloom filter of version " + version);
        }
        long seed = tagged(in, RdbCode.MODULE_UNSIGNED).readLength();
        Layer.Plan plan = new Layer.Plan(number(in, 1, Long.MAX_VALUE), ratio(in));
        Growth growth = new Growth(number(in, 0, BloomSettings.MAX_EXPANSION), ratio(in));
        long layers = number(in, 1, Growth.MAX_LAYERS);
        long lastItems = number(in, 0, Long.MAX_VALUE);
        BloomFilter filter = new BloomFilter(growth, seed);
        for (int i = 0; i < layers; i++) {
            long items = i == layers - 1 ? lastItems : plan.capacity();
            check(items <= plan.capacity() && growth.obstacle(plan, i, Double.MAX_VALUE) == null);
            filter.append(new Layer(plan, readPages(in, plan.bitmapBytes()), items));
            plan = growth.after(plan);
        }
        tagged(in, RdbCode.MODULE_END);
        return filter.storeAt(database, key);
    }

    private static byte[][] readPages(RdbInput in, long bytes) {
        List<byte[]> pages = new ArrayList<>();
        for (long left = bytes; left > 0; left -= Layer.PAGE_BYTES) {
            Bytes page = tagged(in, RdbCode.MODULE_STRING).readString();
            check(page.length() == Math.min(left, Layer.PAGE_BYTES));
            pages.add(page.toArray());
        }
        return pages.toArray(new byte[0][]);
    }

    private static long number(RdbInput in, long min, long max) {
        long value = tagged(in, RdbCode.MODULE_UNSIGNED).readLength();
        check(value >= min && value <= max);
        return value;
    }

    private static double ratio(RdbInput in) {
        double value = tagged(in, RdbCode.MODULE_DOUBLE).readDouble();
        check(BloomSettings.isRatio(value));
        return value;
    }

    private static RdbInput tagged(RdbInput in, int tag) {
        check(in.readLength() == tag);
        return in;
    }

    private static void check(boolean valid) {
        RdbException.check(valid, "damaged Bloom filter");
    }
}
