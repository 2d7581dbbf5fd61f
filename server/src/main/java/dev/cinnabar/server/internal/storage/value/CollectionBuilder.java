package dev.cinnabar.server.internal.storage.value;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.EncodingLimits;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Makes lists, sets, sorted sets and hashes from their elements, one collection after another. A small one is packed on
 * the side and stored in one step, which saves searching and moving it for each element.
 */
public final class CollectionBuilder {
    private static final int MAX_STAGED_BYTES = 1 << 20;

    private final Bytes first = new Bytes();
    private final Bytes second = new Bytes();
    private final Bytes scoreBytes = new Bytes(new byte[Double.BYTES]);
    private byte[] staged = new byte[256];
    private int[] positions = new int[16];
    private int stagedBytes;
    private int stagedCount;
    private int lastStaged;
    private boolean duplicate;

    private ValueType type = ValueType.LIST;
    private Bytes key = new Bytes();
    private @Nullable Database database;
    private @Nullable ListValue list;
    private @Nullable KeyedValue keyed;

    /** Starts a collection for {@code newKey}, which is absent and must stay unchanged until {@link #finish}. */
    public void begin(Database target, Bytes newKey, ValueType newType) {
        database = target;
        key = newKey;
        type = newType;
        list = null;
        keyed = null;
        stagedBytes = 0;
        stagedCount = 0;
        duplicate = false;
    }

    /** Adds to a list or a set. */
    public void add(Bytes element) {
        if (type == ValueType.LIST) {
            if (list == null) {
                list = ListValue.create(requireNonNull(database), null, key);
            }
            list.push(false, element);
        } else if (stages(limits().set(), element.length()) && (stagedCount > 0 || !Numbers.isLong(element))) {
            stage(element, null);
        } else {
            expectNew(((SetValue) stored()).add(element));
        }
    }

    /** Adds to a hash. */
    public void add(Bytes field, Bytes value) {
        if (stages(limits().hash(), Math.max(field.length(), value.length()))) {
            stage(field, value);
        } else {
            expectNew(((HashValue) stored()).put(field, value));
        }
    }

    /** Adds to a sorted set. */
    public void add(Bytes member, double score) {
        if (stages(limits().sortedSet(), member.length()) && (stagedCount == 0 || followsLast(member, score))) {
            scoreBytes.wrap(scoreBytes.array(), 0, Scores.width(score));
            Scores.write(scoreBytes.array(), 0, scoreBytes.length(), score);
            stage(member, scoreBytes);
        } else {
            expectNew(Double.isNaN(((SortedSetValue) stored()).put(member, score)));
        }
    }

    /** Returns the new key, or null if nothing was added. The caller reports the change. */
    public @Nullable Entry finish() {
        Entry entry = list != null ? list.entry() : keyed != null || stagedCount > 0 ? stored().entry() : null;
        database = null;
        list = null;
        keyed = null;
        return entry;
    }

    /** Whether the finished collection was given a member twice, in which case it must be dropped. */
    public boolean sawDuplicate() {
        return duplicate;
    }

    private void expectNew(boolean isNew) {
        duplicate |= !isNew;
    }

    private EncodingLimits limits() {
        return requireNonNull(database).keyspace().limits();
    }

    private boolean stages(EncodingLimits.Limit limit, int length) {
        return keyed == null && stagedBytes < MAX_STAGED_BYTES && limit.allows(stagedCount + 1, length);
    }

    private boolean followsLast(Bytes member, double score) {
        double last = Scores.readPacked(staged, Packed.read(staged, lastStaged, first));
        return score > last || (score == last && member.compareTo(first) > 0);
    }

    private void stage(Bytes member, @Nullable Bytes value) {
        int needed = stagedBytes + Packed.size(member.length()) + (value == null ? 0 : Packed.size(value.length()));
        if (needed > staged.length) {
            staged = Arrays.copyOf(staged, needed * 2);
        }
        lastStaged = stagedBytes;
        int afterMember = Packed.write(staged, stagedBytes, member);
        stagedBytes = value == null ? afterMember : Packed.write(staged, afterMember, value);
        stagedCount++;
    }

    /** The collection in the database, with everything that was staged. */
    private KeyedValue stored() {
        if (keyed == null) {
            expectNew(!stagedTwice());
            Entry entry = requireNonNull(database).create(key, type, Packed.COUNT_BYTES + stagedBytes, Table.NEVER);
            LittleEndian.putShort(entry.array(), entry.offset(), stagedCount);
            System.arraycopy(staged, 0, entry.array(), Packed.first(entry), stagedBytes);
            keyed = KeyedValue.at(entry);
        }
        return keyed;
    }

    private boolean stagedTwice() {
        int slots = Integer.highestOneBit(stagedCount | 1) * 4;
        if (slots > positions.length) {
            positions = new int[slots];
        }
        Arrays.fill(positions, 0, slots, Packed.ABSENT);
        for (int at = 0; at < stagedBytes; ) {
            int afterMember = Packed.read(staged, at, first);
            int slot = first.hashCode() & (slots - 1);
            for (; positions[slot] != Packed.ABSENT; slot = (slot + 1) & (slots - 1)) {
                Packed.read(staged, positions[slot], second);
                if (first.equals(second)) {
                    return true;
                }
            }
            positions[slot] = at;
            at = type == ValueType.SET ? afterMember : Packed.skip(staged, afterMember);
        }
        return false;
    }
}
