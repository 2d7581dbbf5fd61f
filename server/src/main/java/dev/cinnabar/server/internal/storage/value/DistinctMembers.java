package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.EncodingLimits;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.Arrays;

/**
 * Builds a set from members that are known to be distinct, so that none is looked up and all are stored in one step.
 */
public final class DistinctMembers {
    private final EncodingLimits limits;
    private final LargeTable members = new LargeTable();
    /** In order of arrival, while the set may still turn out small. */
    private final LongList entries = new LongList();

    private final Bytes view = new Bytes();
    private boolean fitsIntegerSet = true;
    private boolean fitsPacked = true;

    public DistinctMembers(EncodingLimits limits) {
        this.limits = limits;
    }

    public void add(Bytes member) {
        long entry = members.table.append(member, 0, 0);
        fitsIntegerSet = fitsIntegerSet && limits.allowsIntegerSet(size()) && Numbers.isLong(member);
        fitsPacked = fitsPacked && limits.set().allows(size(), member.length());
        if (fitsIntegerSet || fitsPacked) {
            entries.add(entry);
        }
    }

    public int size() {
        return members.table.size();
    }

    /** Replaces whatever {@code key} holds. There must be a member. The caller reports the change. */
    public Entry store(Database database, Bytes key) {
        if (!fitsIntegerSet && !fitsPacked) {
            members.indexAppended();
        }
        Entry entry = Packed.create(database, database.write(key), key, ValueType.SET);
        if (fitsIntegerSet) {
            long[] numbers = new long[size()];
            Arrays.setAll(numbers, i -> Numbers.parse(member(i), Errors.NOT_AN_INTEGER));
            IntegerSet.fill(entry, numbers);
        } else if (fitsPacked) {
            pack(entry);
        } else {
            entry.setLarge(members);
        }
        return entry;
    }

    private void pack(Entry entry) {
        int bytes = 0;
        for (int i = 0; i < size(); i++) {
            bytes += Packed.size(member(i).length());
        }
        int at = entry.splice(entry.length(), 0, bytes);
        for (int i = 0; i < size(); i++) {
            at = Packed.write(entry.array(), at, member(i));
        }
        Packed.addToCount(entry, size());
    }

    private Bytes member(int index) {
        return members.table.key(entries.get(index), view);
    }
}
