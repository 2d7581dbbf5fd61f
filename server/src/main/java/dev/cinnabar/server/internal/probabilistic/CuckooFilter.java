package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.internal.base.bytes.Murmur2;

/**
 * A cuckoo filter in RedisBloom's layout: tables of buckets, whose slots each hold a one-byte fingerprint or zero. Each table has
 * {@code expansion} times the buckets of the one before, always a power of two.
 *
 * <p>An item's hash h is its MurmurHash64A under the seed 0. Its fingerprint is h mod 255 + 1, and its two buckets are h and
 * h XOR fingerprint × 0x5BD1E995, modulo the table's size.
 *
 * <p>It is stored as the numbers of tables, first buckets, items and deletions, the bucket size, the iterations and the expansion.
 * Each table follows with its number of buckets and its bytes.
 */
final class CuckooFilter extends PagedType.Value {
    static final int MAX_BUCKET_SIZE = 255;
    static final int MAX_ITERATIONS = 65_535;
    static final int MAX_TABLES = 65_535;
    static final int HEADER_BYTES = 40;

    private static final int ITEMS = 0;
    private static final int DELETIONS = 8;
    private static final int FIRST_BUCKETS = 16;
    private static final int TABLES = 24;
    private static final int BUCKET_SIZE = 28;
    private static final int ITERATIONS = 32;
    private static final int EXPANSION = 36;
    private static final long NOWHERE = -1;

    /** The filter is compacted once the deletions exceed the number of items divided by this. */
    private static final int COMPACTION_PARTS = 10;

    /**
     * The properties that a filter is created with. The buckets and the expansion are powers of two; an expansion of
     * zero means that it never grows.
     */
    record Shape(long buckets, int bucketSize, int iterations, int expansion) {
        /** The size of a filter with this many tables; {@link Pages#MAX_BYTES} if it would be too large. */
        long bytes(long tables) {
            boolean sound = Long.bitCount(buckets) == 1
                    && buckets > 0
                    && buckets < Pages.MAX_BYTES
                    && bucketSize > 0
                    && bucketSize <= MAX_BUCKET_SIZE
                    && Integer.bitCount(expansion) <= 1
                    && tables > 0
                    && tables <= (expansion == 0 ? 1 : MAX_TABLES);
            long total = sound ? 0 : Pages.MAX_BYTES;
            for (long i = 0, size = buckets * bucketSize;
                    i < tables && total < Pages.MAX_BYTES;
                    i++, size *= expansion) {
                total += size;
            }
            return Math.min(total, Pages.MAX_BYTES);
        }
    }

    static final DataType<CuckooFilter> TYPE = new PagedType<>("MBbloomCF", 4) {
        @Override
        CuckooFilter view(Pages data) {
            return new CuckooFilter(data);
        }

        @Override
        void list(CuckooFilter filter, Items items) {
            Shape shape = filter.shape();
            items.numbers(filter.tables(), shape.buckets, filter.items(), filter.deletions());
            items.numbers(shape.bucketSize, shape.iterations, shape.expansion);
            for (long at = HEADER_BYTES, buckets = shape.buckets;
                    at < filter.data.length();
                    buckets *= shape.expansion) {
                items.numbers(buckets);
                items.string(filter.data, at, buckets * shape.bucketSize);
                at += buckets * shape.bucketSize;
            }
        }

        @Override
        public CuckooFilter read(ValueInput in, int version) {
            in.check(version == version(), "it is of RedisBloom 1");
            long tables = in.readLong();
            long buckets = in.readLong();
            long items = in.readLong();
            long deletions = in.readLong();
            Shape shape = new Shape(
                    buckets, (int) in.readLong(1, MAX_BUCKET_SIZE), (int) in.readLong(0, MAX_ITERATIONS), (int)
                            in.readLong(0, Settings.MAX_EXPANSION));
            in.check(shape.bytes(tables) < Pages.MAX_BYTES, "its shape is impossible");
            CuckooFilter filter = new CuckooFilter(shape, 0, items, deletions);
            for (long i = 0; i < tables; i++, buckets *= shape.expansion) {
                in.readLong(buckets, buckets);
                Slice table = in.readString();
                in.check(table.length() == buckets * shape.bucketSize, "a table is not of its size");
                in.reserve(table.length());
                filter.grow();
                filter.data.write(filter.data.length() - table.length(), table);
            }
            return filter;
        }
    };

    private CuckooFilter(Pages data) {
        super(data);
    }

    CuckooFilter(Shape shape, int tables, long items, long deletions) {
        super(new Pages(HEADER_BYTES + (tables == 0 ? 0 : shape.bytes(tables))));
        data.putLong(ITEMS, items);
        data.putLong(DELETIONS, deletions);
        data.putLong(FIRST_BUCKETS, shape.buckets);
        data.putInt(TABLES, tables);
        data.putInt(BUCKET_SIZE, shape.bucketSize);
        data.putInt(ITERATIONS, shape.iterations);
        data.putInt(EXPANSION, shape.expansion);
    }

    Shape shape() {
        return new Shape(data.getLong(FIRST_BUCKETS), bucketSize(), data.getInt(ITERATIONS), data.getInt(EXPANSION));
    }

    long items() {
        return data.getLong(ITEMS);
    }

    long deletions() {
        return data.getLong(DELETIONS);
    }

    int tables() {
        return data.getInt(TABLES);
    }

    private int bucketSize() {
        return data.getInt(BUCKET_SIZE);
    }

    private long buckets(int table) {
        return data.getLong(FIRST_BUCKETS) << (table * Integer.numberOfTrailingZeros(data.getInt(EXPANSION)));
    }

    static long hash(Slice item) {
        return Murmur2.hash64(item, 0);
    }

    private static int fingerprint(long hash) {
        return (int) Long.remainderUnsigned(hash, 255) + 1;
    }

    private static long otherBucket(long bucket, int fingerprint) {
        return bucket ^ (fingerprint * 0x5BD1E995L);
    }

    /**
     * Finds a slot that holds {@code wanted} in either of an item's buckets. It searches the given number of tables,
     * newest first.
     */
    private long find(long bucket, int fingerprint, int wanted, int tables, long end) {
        int size = bucketSize();
        long start = end;
        for (int table = tables - 1; table >= 0; table--) {
            long mask = buckets(table) - 1;
            start -= (mask + 1) * size;
            long found = findInBucket(start + (bucket & mask) * size, size, wanted);
            found = found != NOWHERE
                    ? found
                    : findInBucket(start + (otherBucket(bucket, fingerprint) & mask) * size, size, wanted);
            if (found != NOWHERE) {
                return found;
            }
        }
        return NOWHERE;
    }

    private long findInBucket(long start, int size, int wanted) {
        for (long at = start; at < start + size; at++) {
            if (data.getByte(at) == wanted) {
                return at;
            }
        }
        return NOWHERE;
    }

    private long find(long hash) {
        int fingerprint = fingerprint(hash);
        return find(hash, fingerprint, fingerprint, tables(), data.length());
    }

    boolean contains(long hash) {
        return find(hash) != NOWHERE;
    }

    long count(long hash) {
        int fingerprint = fingerprint(hash);
        int size = bucketSize();
        long count = 0;
        long start = HEADER_BYTES;
        for (int table = 0; table < tables(); start += buckets(table++) * size) {
            long first = start + (hash & (buckets(table) - 1)) * size;
            long second = start + (otherBucket(hash, fingerprint) & (buckets(table) - 1)) * size;
            for (int slot = 0; slot < size; slot++) {
                count += data.getByte(first + slot) == fingerprint ? 1 : 0;
                count += second != first && data.getByte(second + slot) == fingerprint ? 1 : 0;
            }
        }
        return count;
    }

    /** Returns false, and changes nothing, if the item needs another table. */
    boolean add(long hash) {
        int fingerprint = fingerprint(hash);
        long free = find(hash, fingerprint, 0, tables(), data.length());
        if (free != NOWHERE) {
            data.putByte(free, fingerprint);
        } else if (!displace(hash, fingerprint)) {
            return false;
        }
        data.addToLong(ITEMS, 1);
        return true;
    }

    /** Takes a slot in the last table, and moves its fingerprint to its other bucket, and so on. A failure is undone backwards. */
    private boolean displace(long hash, int fingerprint) {
        int size = bucketSize();
        int iterations = data.getInt(ITERATIONS);
        long mask = buckets(tables() - 1) - 1;
        long start = data.length() - (mask + 1) * size;
        long bucket = hash & mask;
        int homeless = fingerprint;
        for (int move = 0; move < iterations; move++) {
            homeless = exchange(start + bucket * size + move % size, homeless);
            bucket = otherBucket(bucket, homeless) & mask;
            long free = findInBucket(start + bucket * size, size, 0);
            if (free != NOWHERE) {
                data.putByte(free, homeless);
                return true;
            }
        }
        for (int move = iterations - 1; move >= 0; move--) {
            bucket = otherBucket(bucket, homeless) & mask;
            homeless = exchange(start + bucket * size + move % size, homeless);
        }
        return false;
    }

    private int exchange(long at, int fingerprint) {
        int previous = data.getByte(at);
        data.putByte(at, fingerprint);
        return previous;
    }

    /** The bytes that {@link #grow} would add; {@link Pages#MAX_BYTES} if it cannot. */
    long growthBytes() {
        long total = shape().bytes(tables() + 1L);
        return total == Pages.MAX_BYTES ? total : HEADER_BYTES + total - data.length();
    }

    void grow() {
        data.resize(data.length() + buckets(tables()) * bucketSize());
        data.putInt(TABLES, tables() + 1);
    }

    /** Removes an item that the filter {@link #contains}. */
    void remove(long hash) {
        data.putByte(find(hash), 0);
        data.addToLong(ITEMS, -1);
        data.addToLong(DELETIONS, 1);
        if (tables() > 1 && deletions() > items() / COMPACTION_PARTS) {
            compact(false);
        }
    }

    /**
     * Moves fingerprints into the gaps of earlier tables, and drops the last tables if that empties them. Unless it is {@code
     * thorough}, it stops at the first fingerprint that finds no gap, so that a deletion seldom walks a whole table.
     */
    void compact(boolean thorough) {
        int size = bucketSize();
        long end = data.length();
        int kept = tables();
        long keptEnd = end;
        boolean emptied = true;
        for (int table = kept - 1; table > 0 && (emptied || thorough); table--) {
            long start = end - buckets(table) * size;
            for (long at = start; at < end && (emptied || thorough); at++) {
                int fingerprint = data.getByte(at);
                long free = fingerprint == 0 ? NOWHERE : find((at - start) / size, fingerprint, 0, table, start);
                if (free != NOWHERE) {
                    data.putByte(free, exchange(at, 0));
                }
                emptied &= fingerprint == 0 || free != NOWHERE;
            }
            end = start;
            if (emptied) {
                kept = table;
                keptEnd = start;
            }
        }
        if (kept < tables()) {
            data.resize(keptEnd);
            data.putInt(TABLES, kept);
        }
        data.putLong(DELETIONS, 0);
    }
}
