package dev.cinnabar.server.internal.command.bloom;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stack of layers, of which the last takes new items. Its seed is its own, so that it travels with it. */
final class BloomFilter extends LargeValue {
    static final int OVERHEAD_BYTES = 160;

    final Growth growth;
    final long seed;
    private final List<Layer> layers = new ArrayList<>(1);
    private final Hasher64 hasher;
    private long bytes = OVERHEAD_BYTES;

    /** The caller must then {@link #append} the first layer. */
    BloomFilter(Growth growth, long seed) {
        this.growth = growth;
        this.seed = seed;
        hasher = Hashing.komihash5_0(seed);
    }

    static @Nullable BloomFilter of(@Nullable Entry entry) {
        return entry == null ? null : (BloomFilter) entry.large();
    }

    Entry storeAt(Database db, Bytes absentKey) {
        Entry entry = db.create(absentKey, ValueType.BLOOM, 0, Table.NEVER);
        entry.setLarge(this);
        return entry;
    }

    List<Layer> layers() {
        return layers;
    }

    Layer.Plan firstPlan() {
        return layers.get(0).plan;
    }

    void append(Layer layer) {
        layers.add(layer);
        bytes += (long) layer.plan.bytes();
    }

    /** Adds an empty layer, or throws and changes nothing. */
    void grow(Layer.Plan plan, long maxBytes) {
        CommandException obstacle = growth.obstacle(plan, layers.size(), (double) (maxBytes - bytes));
        if (obstacle != null) {
            throw obstacle;
        }
        try {
            append(Layer.empty(plan));
        } catch (OutOfMemoryError e) {
            throw Errors.OUT_OF_MEMORY; // so that the items before this one are still reported as a change
        }
    }

    long hash(Bytes item) {
        return hasher.hashBytesToLong(item.array(), item.offset(), item.length());
    }

    boolean contains(long hash) {
        // The newest layer holds the most items.
        for (int i = layers.size() - 1; i >= 0; i--) {
            if (layers.get(i).contains(hash + i)) {
                return true;
            }
        }
        return false;
    }

    /** Adds an item that the filter does not contain, or throws and changes nothing. */
    void add(long hash, long maxBytes) {
        Layer last = layers.get(layers.size() - 1);
        if (last.isFull()) {
            grow(growth.after(last.plan), maxBytes);
        }
        int top = layers.size() - 1;
        layers.get(top).add(hash + top);
    }

    long capacity() {
        return layers.stream().mapToLong(layer -> layer.plan.capacity()).sum();
    }

    @Override
    public long size() {
        return layers.stream().mapToLong(layer -> layer.items).sum();
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public BloomFilter copy() {
        BloomFilter copy = new BloomFilter(growth, seed);
        layers.forEach(layer -> copy.append(layer.copy()));
        return copy;
    }

    @Override
    public String encoding() {
        return "raw";
    }
}
