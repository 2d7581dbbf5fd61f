package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A set. As in Valkey, a small set of integers is kept in numeric order, and another small one in order of arrival. */
public final class SetValue extends KeyedValue {
    public SetValue(Entry entry) {
        super(entry);
    }

    public static @Nullable SetValue of(@Nullable Entry entry) {
        return entry == null ? null : new SetValue(entry);
    }

    /** Finds the set for writing, or creates it. The caller must then add a member. */
    public static SetValue open(Database database, Bytes key) {
        Entry entry = database.write(key, ValueType.SET);
        return new SetValue(entry == null ? Packed.create(database, null, key, ValueType.SET) : entry);
    }

    /** Takes the large form at once if that many members, about to be added, would need it. */
    public void expect(int members, Bytes first) {
        if (large == null && members > 1 && !limits().set().allows(members, 0)) {
            boolean integers = size() == 0 ? Numbers.isLong(first) : entry.holdsIntegers();
            if (!integers || !limits().allowsIntegerSet(members)) {
                becomeLarge();
            }
        }
    }

    /** Adds a member, and returns whether it is new. */
    public boolean add(Bytes member) {
        if (large != null) {
            entry.edit();
            return large.add(member);
        }
        int count = Packed.count(entry);
        if ((count == 0 || entry.holdsIntegers()) && Numbers.isLong(member)) {
            return addInteger(member, count);
        }
        if (containsPacked(member)) {
            return false;
        }
        int longest = entry.holdsIntegers() ? Math.max(member.length(), Numbers.MAX_LENGTH) : member.length();
        if (!limits().set().allows(count + 1, longest)) {
            return becomeLarge().add(member);
        }
        if (entry.holdsIntegers()) {
            spellOutIntegers();
        }
        append(member);
        return true;
    }

    private boolean addInteger(Bytes member, int count) {
        if (!entry.holdsIntegers()) {
            IntegerSet.initialize(entry);
        }
        long number = Numbers.parse(member, Errors.NOT_AN_INTEGER);
        int index = IntegerSet.search(entry, number);
        if (index >= 0) {
            return false;
        }
        if (!limits().allowsIntegerSet(count + 1)) {
            return becomeLarge().add(member);
        }
        IntegerSet.insert(entry, -index - 1, number);
        return true;
    }

    private void append(Bytes member) {
        int room = entry.splice(entry.length(), 0, Packed.size(member.length()));
        Packed.write(entry.array(), room, member);
        Packed.addToCount(entry, 1);
    }

    private void spellOutIntegers() {
        List<Bytes> members = new ArrayList<>();
        for (Cursor cursor = cursor(); cursor.next(); ) {
            members.add(cursor.member().copy());
        }
        entry.splice(Packed.COUNT_BYTES, entry.length() - Packed.COUNT_BYTES, 0);
        Packed.addToCount(entry, -members.size());
        entry.setHoldsIntegers(false);
        members.forEach(this::append);
    }

    private LargeTable becomeLarge() {
        LargeTable converted = new LargeTable();
        converted.addAll(cursor());
        return become(converted);
    }

    @Override
    boolean hasValues() {
        return false;
    }

    @Override
    KeyedCursor packedCursor() {
        return entry.holdsIntegers() ? IntegerSet.cursor(entry, number -> true) : super.packedCursor();
    }

    @Override
    @Nullable
    Cursor sift(KeyedValue other, boolean shared) {
        return entry.holdsIntegers() && other.entry.holdsIntegers()
                ? IntegerSet.cursor(entry, IntegerSet.filter(other.entry, shared))
                : super.sift(other, shared);
    }

    @Override
    boolean containsPacked(Bytes member) {
        return entry.holdsIntegers() ? indexOfInteger(member) >= 0 : super.containsPacked(member);
    }

    @Override
    boolean removePacked(Bytes member) {
        if (!entry.holdsIntegers()) {
            return super.removePacked(member);
        }
        int index = indexOfInteger(member);
        if (index >= 0) {
            IntegerSet.remove(entry, index);
        }
        return index >= 0;
    }

    private int indexOfInteger(Bytes member) {
        long number = Numbers.parseOrSmallest(member.array(), member.offset(), member.length());
        return number != Long.MIN_VALUE || Numbers.isLong(member) ? IntegerSet.search(entry, number) : -1;
    }
}
