package dev.cinnabar.server.internal.probabilistic;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.internal.base.bytes.Murmur2;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The k most frequent items, by HeavyKeeper (Gong and others, 2018). In each row an item has one bucket, which counts for one
 * fingerprint. Another item takes one off that count with the probability decay^count, and takes the bucket over at zero. A min-heap
 * holds the items with the highest counts.
 *
 * <p>The layout is RedisBloom's. An item's fingerprint is its 32-bit MurmurHash2 under the seed 1919, and its bucket in row i the
 * hash under the seed i, modulo the width. It is stored as k, the width, the depth, the decay, the buckets (a fingerprint and a
 * count of 4 bytes each), the heap (a fingerprint and a length of 4 bytes each, 8 unused bytes, a count of 4 and 4 unused), and
 * each item of the heap with a closing zero.
 *
 * <p>Random numbers come from a generator whose state is stored in the first of those unused bytes, so a replica makes
 * the same choices.
 */
final class TopK {
    /** The stored heap must fit in an array. */
    static final int MAX_K = 1 << 26;

    private static final int FINGERPRINT_SEED = 1919;
    private static final int BUCKET_BYTES = 8;
    private static final int STORED_ENTRY_BYTES = 24;
    private static final int ENTRY_BYTES = 16;
    private static final int ARRAY_BYTES = 20;
    private static final int OWN_BYTES = 128;
    private static final long MAX_COUNT = 0xFFFFFFFFL;

    /** An item of the heap. */
    record Leader(Slice item, long count) {}

    static final DataType<TopK> TYPE = new ListedType<>("TopK-TYPE", 0) {
        @Override
        public long bytes(TopK top) {
            return OWN_BYTES + top.buckets.footprint() + (long) ENTRY_BYTES * top.k() + top.itemBytes;
        }

        @Override
        public TopK copy(TopK top) {
            TopK copy = new TopK(top.k(), top.width, top.depth, top.decay, top.buckets.copy());
            for (int i = 0; i < top.k(); i++) {
                copy.set(i, top.items[i], top.fingerprints[i], top.counts[i]);
            }
            copy.itemBytes = top.itemBytes;
            copy.chance = top.chance;
            return copy;
        }

        @Override
        void list(TopK top, Items out) {
            out.numbers(top.k(), top.width, top.depth);
            out.reals(top.decay);
            out.string(top.buckets, 0, top.buckets.length());
            ByteBuffer heap = ByteBuffer.allocate(STORED_ENTRY_BYTES * top.k()).order(ByteOrder.LITTLE_ENDIAN);
            for (int i = 0; i < top.k(); i++) {
                heap.putInt(top.fingerprints[i]).putInt(lengthOf(top.items[i]));
                heap.putLong(i == 0 ? top.chance : 0).putLong(top.counts[i]);
            }
            out.string(heap.array());
            for (byte[] item : top.items) {
                out.string(item == null ? new byte[1] : Arrays.copyOf(item, item.length + 1));
            }
        }

        @Override
        public TopK read(ValueInput in, int version) {
            int k = (int) in.readLong(1, MAX_K);
            long width = in.readLong(1, MAX_COUNT);
            long depth = in.readLong(1, MAX_COUNT);
            double decay = in.readDouble();
            Slice stored = in.readString();
            in.check(
                    decay > 0 && decay <= 1 && stored.length() == bucketBytes(width, depth), "its shape is impossible");
            in.reserve(stored.length());
            Pages buckets = new Pages(stored.length());
            buckets.write(0, stored);
            ByteBuffer heap = ByteBuffer.wrap(in.readString().toArray()).order(ByteOrder.LITTLE_ENDIAN);
            in.check(heap.remaining() == STORED_ENTRY_BYTES * k, "the heap is not of its size");
            TopK top = new TopK(k, width, depth, decay, buckets);
            top.chance = heap.getLong(Long.BYTES);
            for (int i = 0, at = 0; i < k; i++, at += STORED_ENTRY_BYTES) {
                Slice text = in.readString();
                in.check(text.length() > 0, "an item lacks its closing zero");
                long count = Integer.toUnsignedLong(heap.getInt(at + 2 * Long.BYTES));
                byte[] item = count == 0 ? null : Arrays.copyOf(text.toArray(), text.length() - 1);
                top.set(i, item, heap.getInt(at), count);
                top.itemBytes += footprint(item);
            }
            return top;
        }
    };

    final long width;
    final long depth;
    final double decay;
    private final Pages buckets;
    private final int[] fingerprints;
    private final long[] counts;

    /** Null where the count is zero. The arrays never change, so copies share them. */
    private final byte[] @Nullable [] items;

    private long itemBytes;
    private long chance;

    TopK(int k, long width, long depth, double decay) {
        this(k, width, depth, decay, new Pages(bucketBytes(width, depth)));
    }

    private TopK(int k, long width, long depth, double decay, Pages buckets) {
        this.width = width;
        this.depth = depth;
        this.decay = decay;
        this.buckets = buckets;
        fingerprints = new int[k];
        counts = new long[k];
        items = new byte[k][];
    }

    private static long bucketBytes(long width, long depth) {
        return (long) Math.min((double) width * (double) depth * BUCKET_BYTES, (double) Pages.MAX_BYTES);
    }

    static long emptyBytes(long k, long width, long depth) {
        return bucketBytes(width, depth) + ENTRY_BYTES * k;
    }

    private static int lengthOf(byte @Nullable [] item) {
        return item == null ? 0 : item.length;
    }

    private static long footprint(byte @Nullable [] item) {
        return item == null ? 0 : ARRAY_BYTES + (long) item.length;
    }

    int k() {
        return counts.length;
    }

    private long bucketOf(Slice item, long row) {
        return (row * width + Integer.toUnsignedLong(Murmur2.hash32(item, (int) row)) % width) * BUCKET_BYTES;
    }

    /** Counts an item, and returns the one that it has pushed out of the top, if any. */
    byte @Nullable [] add(Slice item, long amount) {
        int fingerprint = Murmur2.hash32(item, FINGERPRINT_SEED);
        long estimate = 0;
        for (long row = 0; row < depth && amount > 0; row++) {
            estimate = Math.max(estimate, addToBucket(bucketOf(item, row), fingerprint, amount));
        }
        if (estimate == 0 || estimate < counts[0]) {
            return null;
        }
        int place = placeOf(item, fingerprint);
        if (place >= 0) {
            settle(place, requireNonNull(items[place]), fingerprint, estimate);
            return null;
        }
        byte[] expelled = items[0];
        byte[] kept = item.toArray();
        itemBytes += footprint(kept) - footprint(expelled);
        settle(0, kept, fingerprint, estimate);
        return expelled;
    }

    /** Returns the bucket's count if it is now the item's, and otherwise zero. */
    private long addToBucket(long at, int fingerprint, long amount) {
        long bucket = buckets.getLong(at);
        long count = bucket >>> Integer.SIZE;
        long left = amount;
        if ((int) bucket != fingerprint && count > 0) {
            for (long tries; count > 0 && (tries = triesToDecay(count, left)) <= left; count--) {
                left -= count == 1 ? tries - 1 : tries; // the try that empties the bucket also counts for its new owner
            }
            if (count > 0) {
                buckets.putInt(at + Integer.BYTES, (int) count);
                return 0;
            }
        }
        count = Math.min(MAX_COUNT, count + left);
        buckets.putLong(at, count << Integer.SIZE | Integer.toUnsignedLong(fingerprint));
        return count;
    }

    /**
     * Draws how many tries it takes to lower a count by one. A result above {@code most} is not exact, and only means
     * "more".
     */
    private long triesToDecay(long count, long most) {
        if (most == 0) {
            return 1;
        }
        double probability = 1;
        double power = decay;
        for (long exponent = count; exponent > 0; exponent >>>= 1, power *= power) {
            probability *= (exponent & 1) == 0 ? 1 : power;
        }
        chance += SplitMix.STEP;
        double uniform = (double) (SplitMix.mix(chance) >>> 11) * 0x1p-53;
        if (uniform < probability) {
            return 1;
        } else if (uniform >= probability * (double) most) {
            return most + 1;
        }
        return 1 + (long) Math.min((double) most, StrictMath.log1p(-uniform) / StrictMath.log1p(-probability));
    }

    private int placeOf(Slice item, int fingerprint) {
        for (int i = lastWith(fingerprint, k()); i >= 0; i = lastWith(fingerprint, i)) {
            if (items[i] != null
                    && Arrays.equals(
                            items[i],
                            0,
                            lengthOf(items[i]),
                            item.array(),
                            item.offset(),
                            item.offset() + item.length())) {
                return i;
            }
        }
        return -1;
    }

    /**
     * Searches the heap backwards for a fingerprint. It is a separate method so that the compiler can unroll the loop.
     */
    private int lastWith(int fingerprint, int before) {
        int[] all = fingerprints;
        for (int i = before - 1; i >= 0; i--) {
            if (all[i] == fingerprint) {
                return i;
            }
        }
        return -1;
    }

    /** Puts an entry at a place of the heap, and moves it to where its count belongs: down past equal counts, or up. */
    private void settle(int from, byte[] item, int fingerprint, long count) {
        int place = from;
        while (place > 0 && counts[(place - 1) / 2] > count) {
            int parent = (place - 1) / 2;
            set(place, items[parent], fingerprints[parent], counts[parent]);
            place = parent;
        }
        for (int child; (child = 2 * place + 1) < k(); place = child) {
            child += child + 1 < k() && counts[child + 1] < counts[child] ? 1 : 0;
            if (counts[child] > count) {
                break;
            }
            set(place, items[child], fingerprints[child], counts[child]);
        }
        set(place, item, fingerprint, count);
    }

    private void set(int place, byte @Nullable [] item, int fingerprint, long count) {
        if (items[place] != item) {
            items[place] = item;
        }
        fingerprints[place] = fingerprint;
        counts[place] = count;
    }

    boolean isLeader(Slice item) {
        return placeOf(item, Murmur2.hash32(item, FINGERPRINT_SEED)) >= 0;
    }

    long estimate(Slice item) {
        int fingerprint = Murmur2.hash32(item, FINGERPRINT_SEED);
        long estimate = 0;
        for (long row = 0; row < depth; row++) {
            long bucket = buckets.getLong(bucketOf(item, row));
            estimate = Math.max(estimate, (int) bucket == fingerprint ? bucket >>> Integer.SIZE : 0);
        }
        return estimate;
    }

    /** The most frequent first. */
    List<Leader> leaders() {
        List<Leader> leaders = new ArrayList<>();
        for (int i = 0; i < k(); i++) {
            if (items[i] != null) {
                leaders.add(new Leader(Slice.of(items[i]), counts[i]));
            }
        }
        leaders.sort((a, b) -> Long.compare(b.count, a.count));
        return leaders;
    }
}
