package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set. While packed it is like a hash of {@link Scores}, kept in order. Ranges by score and by member are
 * turned into ranks first, so everything that reads or removes a range works on ranks.
 */
public final class SortedSetValue extends KeyedValue {
    public SortedSetValue(Entry entry) {
        super(entry);
    }

    public static @Nullable SortedSetValue of(@Nullable Entry entry) {
        return entry == null ? null : new SortedSetValue(entry);
    }

    /** Creates an empty sorted set under a key that is absent. The caller must then add a member. */
    public static SortedSetValue create(Database database, Bytes key) {
        return new SortedSetValue(Packed.create(database, null, key, ValueType.ZSET));
    }

    /** Replaces whatever {@code key} holds with {@code members}, which is not empty and is taken over. */
    public static SortedSetValue store(Database database, Bytes key, LargeSortedSet members) {
        SortedSetValue set = new SortedSetValue(Packed.create(database, database.write(key), key, ValueType.ZSET));
        int size = members.table.size();
        int longest = 0;
        int bytes = 0;
        if (set.limits().sortedSet().allows(size, 0)) {
            for (Cursor cursor = members.cursorAt(0, false); cursor.next(); ) {
                longest = Math.max(longest, cursor.member().length());
                bytes += packedSize(cursor.member(), cursor.score());
            }
        }
        if (!set.limits().sortedSet().allows(size, longest)) {
            set.become(members);
            return set;
        }
        int at = set.entry.splice(Packed.COUNT_BYTES, 0, bytes);
        for (Cursor cursor = members.cursorAt(0, false); cursor.next(); ) {
            at = set.writePacked(at, cursor.member(), cursor.score());
        }
        Packed.addToCount(set.entry, size);
        return set;
    }

    @Override
    public double score(Bytes member) {
        if (large instanceof LargeSortedSet set) {
            return set.score(member);
        }
        int at = Packed.find(entry, member, true);
        return at == Packed.ABSENT ? Double.NaN : packedScore(at, member);
    }

    /** Takes the large form at once if that many members, about to be added, would need it. */
    public void expect(int members) {
        if (large == null && members > 1 && !limits().sortedSet().allows(members, 0)) {
            becomeLarge();
        }
    }

    /** Sets a member's score, and returns the previous one, or NaN if it is new. */
    public double put(Bytes member, double score) {
        if (large instanceof LargeSortedSet set) {
            entry.edit();
            return set.put(member, score);
        }
        return putPacked(member, score);
    }

    /** One pass finds both where the member is and where it belongs. */
    private double putPacked(Bytes member, double score) {
        byte[] array = entry.array();
        int at = Packed.ABSENT;
        int place = Packed.first(entry);
        for (int end = Packed.end(entry); place < end; ) {
            int length = Packed.length(array, place);
            int scoreAt = place + Packed.size(length);
            double other = Scores.readPacked(array, scoreAt);
            if (other > score || (other == score && member.compareTo(array, scoreAt - length, length) <= 0)) {
                break;
            }
            if (length == member.length() && member.isAt(array, scoreAt - length)) {
                at = place;
            }
            place = scoreAt + 1 + array[scoreAt];
        }
        at = at == Packed.ABSENT ? Packed.find(entry, place, member, true) : at;
        double previous = at == Packed.ABSENT ? Double.NaN : packedScore(at, member);
        if (previous == score) {
            return previous;
        }
        if (at != Packed.ABSENT) {
            movePacked(at, place, member, score);
        } else if (limits().sortedSet().allows(size() + 1, member.length())) {
            writePacked(Packed.splice(entry, place, place, packedSize(member, score)), member, score);
            Packed.addToCount(entry, 1);
        } else {
            becomeLarge().put(member, score);
        }
        return previous;
    }

    /** The member's rank from the lowest, or -1. */
    public int rank(Bytes member) {
        if (large instanceof LargeSortedSet set) {
            return set.rank(member);
        }
        int rank = countPackedWhile(cursor -> !cursor.member().equals(member));
        return rank == size() ? -1 : rank;
    }

    /** The number of members whose score is below {@code bound}, or up to it. */
    public int countBelow(double bound, boolean inclusive) {
        if (large instanceof LargeSortedSet set) {
            return set.tree().countBelow(Doubles.sortKey(bound) + (inclusive ? 1 : 0));
        }
        byte[] array = entry.array();
        int count = 0;
        for (int at = Packed.first(entry), end = Packed.end(entry); at < end; count++) {
            int scoreAt = Packed.skip(array, at);
            double score = Scores.readPacked(array, scoreAt);
            at = Packed.skip(array, scoreAt);
            if (inclusive ? score > bound : score >= bound) {
                break;
            }
        }
        return count;
    }

    /** The number of members before {@code bound}, or up to it, in a set whose scores are all equal. */
    public int countBelow(Bytes bound, boolean inclusive) {
        if (large instanceof LargeSortedSet set) {
            return set.tree().countBelow(bound, inclusive);
        }
        return countPackedWhile(cursor -> cursor.member().compareTo(bound) < (inclusive ? 1 : 0));
    }

    /** A cursor in order of score, whose first step is to the member of this rank, which must exist. */
    public Cursor cursorAt(int rank, boolean descending) {
        if (large instanceof LargeSortedSet set) {
            return set.cursorAt(rank, descending);
        }
        PackedCursor cursor = new PackedCursor(entry, true);
        cursor.seek(rank, descending);
        return cursor;
    }

    /** Removes {@code count} members, from {@code rank} upwards. */
    public void removeRange(int rank, int count) {
        if (large instanceof LargeSortedSet set) {
            entry.edit();
            for (int i = 0; i < count; i++) {
                set.removeAt(rank);
            }
            return;
        }
        PackedCursor cursor = new PackedCursor(entry, true);
        cursor.seek(rank, false);
        int from = cursor.position();
        cursor.seek(count, false);
        Packed.splice(entry, from, cursor.position(), 0);
        Packed.addToCount(entry, -count);
    }

    private double packedScore(int at, Bytes member) {
        return Scores.readPacked(entry.array(), at + Packed.size(member.length()));
    }

    private int countPackedWhile(Predicate<Cursor> condition) {
        int count = 0;
        for (Cursor cursor = packedCursor(); cursor.next() && condition.test(cursor); ) {
            count++;
        }
        return count;
    }

    /** The only step that can run out of memory comes before any change. */
    private void movePacked(int at, int place, Bytes member, double score) {
        int oldSize = Packed.skip(entry.array(), at + Packed.size(member.length())) - at;
        int size = packedSize(member, score);
        int distance = place - at;
        int room = Packed.splice(entry, at, at + oldSize, size);
        byte[] array = entry.array();
        if (distance <= 0) {
            System.arraycopy(array, room + distance, array, room + distance + size, -distance);
            writePacked(room + distance, member, score);
        } else {
            System.arraycopy(array, room + size, array, room, distance - oldSize);
            writePacked(room + distance - oldSize, member, score);
        }
    }

    /** Returns the position after the score. */
    private int writePacked(int at, Bytes member, double score) {
        return Scores.writePacked(entry.array(), Packed.write(entry.array(), at, member), score);
    }

    private static int packedSize(Bytes member, double score) {
        return Packed.size(member.length()) + Packed.size(Scores.width(score));
    }

    private LargeSortedSet becomeLarge() {
        LargeSortedSet converted = new LargeSortedSet();
        for (Cursor cursor = packedCursor(); cursor.next(); ) {
            converted.put(cursor.member(), cursor.score());
        }
        return become(converted);
    }
}
