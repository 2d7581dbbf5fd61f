package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.EncodingLimits;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Indexer;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** Makes a large set, hash or sorted set in bulk: the members are only appended, and indexed and ordered at the end. */
public final class LargeBuilder {
    private final ValueType type;
    private final LargeTable value;
    private final ScoreSorter sorter;

    public LargeBuilder(ValueType type) {
        this.type = type;
        value = type == ValueType.ZSET ? new LargeSortedSet() : new LargeTable();
        sorter = new ScoreSorter(value.table);
    }

    /** Whether a collection is large by its number of elements alone. */
    public static boolean suits(ValueType type, int count, EncodingLimits limits) {
        return count > 0
                && switch (type) {
                    case SET -> !limits.set().allows(count, 0) && !limits.allowsIntegerSet(count);
                    case HASH -> !limits.hash().allows(count, 0);
                    case ZSET -> !limits.sortedSet().allows(count, 0);
                    default -> false;
                };
    }

    /** Adds to a set. */
    public void add(Bytes member) {
        value.table.append(member, 0, 0);
    }

    /** Adds to a hash. */
    public void add(Bytes field, Bytes text) {
        value.append(field, text);
    }

    /** Adds to a sorted set. */
    public void add(Bytes member, double score) {
        sorter.add(Doubles.sortKey(score), ((LargeSortedSet) value).append(member, score));
    }

    /** Stores the collection under a key that is absent. Returns null instead if a member came twice. */
    public @Nullable Entry finish(Database database, Bytes key) {
        if (build() == null) {
            return null;
        }
        Entry entry = Packed.create(database, null, key, type);
        entry.setLarge(value);
        return entry;
    }

    /** Returns null if a member came twice. */
    @Nullable
    LargeTable build() {
        if (!new Indexer(value.table, null).finish()) {
            return null;
        }
        if (value instanceof LargeSortedSet set) {
            set.tree().fill(sorter.finish());
        }
        return value;
    }
}
