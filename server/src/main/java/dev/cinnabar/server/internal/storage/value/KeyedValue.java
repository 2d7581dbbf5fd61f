package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.storage.store.EncodingLimits;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What hashes, sets and sorted sets share. Like its {@link Entry}, an instance is good until the end of the command. */
public abstract class KeyedValue {
    /** A view of a member in a {@link HashSet}. */
    private static final int SEEN_BYTES = 80;

    Entry entry;

    @Nullable
    LargeTable large;

    KeyedValue(Entry entry) {
        this.entry = entry;
        this.large = (LargeTable) entry.large();
    }

    /** The hash, set or sorted set that a key holds. */
    public static KeyedValue at(Entry entry) {
        return entry.is(ValueType.HASH)
                ? new HashValue(entry)
                : entry.is(ValueType.SET) ? new SetValue(entry) : new SortedSetValue(entry);
    }

    public Entry entry() {
        return entry;
    }

    public int size() {
        return large == null ? Packed.count(entry) : large.table.size();
    }

    public boolean contains(Bytes member) {
        return large == null ? containsPacked(member) : large.table.find(member) != Table.NONE;
    }

    /** The member's score, or NaN if it is absent. A set's members count as 1. */
    public double score(Bytes member) {
        return contains(member) ? 1 : Double.NaN;
    }

    /** A view of a member chosen uniformly, or null if there is none. */
    public @Nullable Bytes randomMember() {
        if (size() == 0) {
            return null;
        }
        KeyedCursor cursor = cursor();
        cursor.jumpToRandom();
        return cursor.member();
    }

    /** Returns whether the member was there. */
    public boolean remove(Bytes member) {
        if (large == null) {
            return removePacked(member);
        }
        entry.edit();
        return large.remove(member);
    }

    /** A cursor over all members: a packed collection's in their stored order, a large one's in none. */
    public KeyedCursor cursor() {
        return large == null ? packedCursor() : large.cursor();
    }

    /** A cursor over the members that all {@code others} have, or with {@code shared} false that none has. */
    public final Cursor select(List<KeyedValue> others, boolean shared) {
        Cursor sifted = others.isEmpty() ? null : sift(others.get(0), shared);
        return sifted == null
                ? new FilteredCursor(cursor(), others, shared)
                : new FilteredCursor(sifted, others.subList(1, others.size()), shared);
    }

    /** As {@link #select}, if the two encodings have a quicker way than looking each member up; else null. */
    @Nullable
    Cursor sift(KeyedValue other, boolean shared) {
        if (large == null || other.large == null) {
            return null;
        }
        TableCursor cursor = new TableCursor(large.table);
        cursor.sift(other.large.table, shared);
        return cursor;
    }

    /** One page of a scan. A packed collection is a single page. */
    public KeyedCursor page(int from, int count) {
        if (large == null) {
            return packedCursor();
        }
        TableCursor cursor = new TableCursor(large.table);
        cursor.page(from, count);
        return cursor;
    }

    /** Visits {@code count} different members, at most {@link #size()}, chosen uniformly. */
    public void sample(int count, Consumer<Cursor> visitor) {
        KeyedCursor cursor = cursor();
        if (large != null && count < size() / 3) {
            Heap.require((long) count * SEEN_BYTES);
            Set<Bytes> seen = new HashSet<>();
            while (seen.size() < count) {
                cursor.jumpToRandom();
                if (seen.add(cursor.member().slice(0, cursor.member().length()))) {
                    visitor.accept(cursor);
                }
            }
            return;
        }
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (int wanted = count, left = size(); wanted > 0 && cursor.next(); left--) {
            if (random.nextInt(left) < wanted) {
                visitor.accept(cursor);
                wanted--;
            }
        }
    }

    boolean hasValues() {
        return true;
    }

    KeyedCursor packedCursor() {
        return new PackedCursor(entry, hasValues());
    }

    boolean containsPacked(Bytes member) {
        return Packed.find(entry, member, hasValues()) != Packed.ABSENT;
    }

    boolean removePacked(Bytes member) {
        int at = Packed.find(entry, member, hasValues());
        if (at != Packed.ABSENT) {
            removePackedAt(at);
        }
        return at != Packed.ABSENT;
    }

    final void removePackedAt(int at) {
        int afterMember = Packed.skip(entry.array(), at);
        Packed.splice(entry, at, hasValues() ? Packed.skip(entry.array(), afterMember) : afterMember, 0);
        Packed.addToCount(entry, -1);
    }

    /** Replaces the contents. */
    final <T extends LargeTable> T become(T table) {
        entry.setLarge(table);
        large = table;
        return table;
    }

    final EncodingLimits limits() {
        return entry.database().keyspace().limits();
    }
}
