package dev.cinnabar.server.internal.command.array;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;

/** An array: its elements, and the cursor of ARINSERT and ARRING. */
final class ArrayValue extends LargeValue {
    /** The {@link #next} that is no index. */
    static final long EXHAUSTED = -1;

    private static final int OBJECT_BYTES = 112;

    IndexTree elements;

    /** One more than the index of the latest insertion, or 0 if there has been none. */
    long next;

    ArrayValue(IndexTree elements) {
        this.elements = elements;
    }

    static ArrayValue of(Entry entry) {
        return (ArrayValue) requireNonNull(entry.large());
    }

    /** The array of a key, or an empty one if there is no such key. */
    static ArrayValue read(Session client, Bytes key) {
        Entry entry = client.db().read(key, ValueType.ARRAY);
        return entry == null ? new ArrayValue(new IndexTree()) : of(entry);
    }

    /** Makes an absent key hold an empty array. */
    static Entry create(Database database, Bytes key) {
        Entry entry = database.create(key, ValueType.ARRAY, Integer.BYTES, Table.NEVER);
        entry.setLarge(new ArrayValue(new IndexTree()));
        return entry;
    }

    @Override
    public long size() {
        return elements.size();
    }

    @Override
    public long bytes() {
        return OBJECT_BYTES + elements.bytes();
    }

    /** Takes constant time, so it is also how a snapshot freezes an array. */
    @Override
    public ArrayValue copy() {
        ArrayValue copy = new ArrayValue(elements.copy());
        copy.next = next;
        return copy;
    }

    @Override
    public String encoding() {
        return "sliced-array";
    }

    @Override
    public boolean isRedisOnly() {
        return true;
    }

    /** The index of the latest insertion, or of the last element if there has been none. */
    long newest() {
        return (next == 0 ? elements.length() : next) - 1;
    }

    /** The index before this one, going round from the first to the last. */
    long before(long index) {
        return (index == 0 ? elements.length() : index) - 1;
    }

    /** Whether the elements do not lie as in a ring of this size: it has shrunk, or has grown after going round. */
    boolean needsResizing(long ringSize) {
        int order = Long.compareUnsigned(elements.length(), ringSize);
        return order > 0 || (order < 0 && next != 0 && Long.compareUnsigned(next, elements.length()) < 0);
    }

    /** Keeps the newest elements, back to the first gap and at most {@code ringSize}, and lays them out from index 0. */
    void resize(long ringSize) {
        Element element = new Element();
        long oldest = Long.remainderUnsigned(newest(), elements.length()) + 1;
        long kept = 0;
        long keptBytes = 0;
        while (kept < Math.min(ringSize, size()) && elements.get(before(oldest), element)) {
            oldest = element.index;
            keptBytes += element.text().length();
            kept++;
        }
        Heap.require(keptBytes + kept * Integer.BYTES);
        IndexTree resized = new IndexTree();
        for (long i = 0, index = oldest; i < kept; i++, index = index + 1 == elements.length() ? 0 : index + 1) {
            elements.get(index, element);
            resized.put(i, element.text());
        }
        elements = resized;
        next = kept;
    }
}
