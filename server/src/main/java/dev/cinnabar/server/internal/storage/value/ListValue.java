package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.LargeList.Place;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A list. Like its {@link Entry}, an instance is good until the end of the command. Indexes must be in range. */
public final class ListValue {
    private static final int MAX_PACKED_BYTES = 2048;

    /** Takes elements in the form in which they are stored. */
    public interface Visitor {
        /** Takes an element that does not spell an integer, or spells {@link Long#MIN_VALUE}. */
        void text(byte[] array, int offset, int length);

        void integer(long number);
    }

    private Entry entry;
    private @Nullable LargeList large;

    public ListValue(Entry entry) {
        this.entry = entry;
        this.large = (LargeList) entry.large();
    }

    public static @Nullable ListValue of(@Nullable Entry entry) {
        return entry == null ? null : new ListValue(entry);
    }

    /** Replaces {@code existing}, or nothing, with an empty list. The caller must then add an element. */
    public static ListValue create(Database database, @Nullable Entry existing, Bytes key) {
        return new ListValue(Packed.create(database, existing, key, ValueType.LIST));
    }

    public Entry entry() {
        return entry;
    }

    public long size() {
        return large == null ? Packed.count(entry) : large.size();
    }

    /** Adds an element, which must not be a view of this list. */
    public void push(boolean left, Bytes text) {
        ListElement element = new ListElement(text);
        LargeList list = prepareFor(element);
        if (list != null) {
            list.push(left, element);
            return;
        }
        ListBlock run = new PackedRun(entry);
        int at = left ? run.start() : run.end();
        run.put(at, at, element, 1);
    }

    /** Removes {@code count} elements from one end. */
    public void drop(boolean left, long count) {
        entry.edit();
        if (large == null) {
            new PackedRun(entry).drop(left, (int) count);
        } else {
            large.drop(left, count);
        }
    }

    /** A cursor whose first step is to the element at {@code index}. */
    public Cursor cursorAt(long index, boolean backwards) {
        return startAt(index, backwards);
    }

    private ListCursor startAt(long index, boolean backwards) {
        if (large == null) {
            return new ListCursor(null, new PackedRun(entry), 0, (int) index, backwards);
        }
        Place place = large.locate(index);
        return new ListCursor(large, large.chunk(place.chunk()), place.chunk(), place.index(), backwards);
    }

    /** A cursor from one end. */
    public Cursor cursor(boolean fromLeft) {
        return cursorAt(fromLeft ? 0 : size() - 1, !fromLeft);
    }

    /** Visits all elements from the left. Unlike a cursor, it spells no integers out. */
    public void forEach(Visitor visitor) {
        if (large == null) {
            new PackedRun(entry).forEach(visitor);
            return;
        }
        for (int i = 0; i < large.chunks(); i++) {
            large.chunk(i).forEach(visitor);
        }
    }

    /**
     * Finds the indexes of up to {@code wanted} elements equal to {@code value}, after skipping {@code skipped}
     * matches. It searches at most {@code reach} elements from one end.
     */
    public LongList find(Bytes value, boolean fromLeft, long reach, long skipped, long wanted) {
        ListElement element = new ListElement(value);
        ListCursor cursor = startAt(fromLeft ? 0 : size() - 1, !fromLeft);
        LongList found = new LongList();
        long matches = 0;
        for (long seen = 0, end = Math.min(reach, size()); seen < end && found.size() < wanted; seen++) {
            if (cursor.nextIs(element) && matches++ >= skipped) {
                found.add(fromLeft ? seen : size() - 1 - seen);
            }
        }
        return found;
    }

    public void set(long index, Bytes element) {
        put(index, new ListElement(element), 0, 1);
    }

    /** Inserts an element before or after the one at {@code index}. */
    public void insert(long index, boolean after, Bytes element) {
        put(index, new ListElement(element), after ? 1 : 0, 0);
    }

    /** Removes up to {@code limit} elements equal to {@code value}, from one end on, and returns how many. */
    public long removeEqual(Bytes value, long limit, boolean fromLeft) {
        ListElement element = new ListElement(value);
        entry.edit();
        LargeList list = large;
        if (list == null) {
            return new PackedRun(entry).removeEqual(element, limit, fromLeft);
        }
        long before = list.size();
        boolean emptied = false;
        for (int i = 0; i < list.chunks() && before - list.size() < limit; i++) {
            int index = fromLeft ? i : list.chunks() - 1 - i;
            long wanted = limit - (before - list.size());
            list.edit(index, run -> run.removeEqual(element, wanted, fromLeft));
            emptied |= list.chunk(index).count() == 0;
        }
        if (emptied) {
            list.dropEmptyChunks();
        }
        return before - list.size();
    }

    private void put(long index, ListElement element, int skipped, int replaced) {
        LargeList list = prepareFor(element);
        Place place = list == null ? new Place(0, (int) index) : list.locate(index);
        Consumer<ListBlock> change = run -> {
            int from = run.position(place.index() + skipped);
            run.put(from, replaced == 0 ? from : ListElement.after(run.array(), from), element, 1 - replaced);
        };
        if (list == null) {
            change.accept(new PackedRun(entry));
        } else {
            list.edit(place.chunk(), change);
        }
    }

    /** Returns the large list, after converting to one if {@code element} would not fit a packed one. */
    private @Nullable LargeList prepareFor(ListElement element) {
        entry.edit();
        if (large == null && (long) entry.length() + element.size() > MAX_PACKED_BYTES) {
            LargeList converted = new LargeList();
            ListBlock run = new PackedRun(entry);
            if (run.count() > 0) {
                converted.insert(0, new Chunk(run, run.start(), run.end(), run.count()));
            }
            entry.setLarge(converted);
            large = converted;
        }
        return large;
    }

    /** A small list: a two-byte count and one run, in the key's entry. */
    private static final class PackedRun extends ListBlock {
        private final Entry entry;

        PackedRun(Entry entry) {
            this.entry = entry;
        }

        @Override
        byte[] array() {
            return entry.array();
        }

        @Override
        int start() {
            return Packed.first(entry);
        }

        @Override
        int end() {
            return Packed.end(entry);
        }

        @Override
        int count() {
            return Packed.count(entry);
        }

        @Override
        int splice(int from, int to, int inserted, int countChange) {
            int at = Packed.splice(entry, from, to, inserted);
            Packed.addToCount(entry, countChange);
            return at;
        }
    }
}
