package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A cursor over the {@link Packed} format. */
final class PackedCursor extends KeyedCursor {
    private byte[] array;
    private int first;
    private int end;
    private int count;
    private boolean pairs;
    private int next;
    private int valueAt;
    private int @Nullable [] positions;
    /** Going backwards, the number of elements left; going forwards, -1. */
    private int before = -1;

    PackedCursor(Entry entry, boolean pairs) {
        this.array = entry.array();
        this.first = Packed.first(entry);
        this.end = Packed.end(entry);
        this.count = Packed.count(entry);
        this.pairs = pairs;
        this.next = first;
    }

    /** Makes the element at {@code index} the next one. */
    void seek(int index, boolean backwards) {
        if (backwards) {
            before = index + 1;
            return;
        }
        for (int i = 0; i < index; i++) {
            next = skip(next);
        }
    }

    /** The position of the element that {@link #next} would read. */
    int position() {
        return next;
    }

    @Override
    public boolean next() {
        if (before > 0) {
            next = positions()[--before];
        } else if (before == 0 || next == end) {
            return false;
        }
        valueAt = Packed.read(array, next, member);
        next = pairs ? Packed.skip(array, valueAt) : valueAt;
        return true;
    }

    @Override
    public void jumpToRandom() {
        next = positions()[ThreadLocalRandom.current().nextInt(count)];
        next();
    }

    @Override
    public Bytes value() {
        Bytes value = new Bytes();
        Packed.read(array, valueAt, value);
        return value;
    }

    @Override
    public double score() {
        return pairs ? Scores.readPacked(array, valueAt) : 1;
    }

    private int skip(int at) {
        int afterMember = Packed.skip(array, at);
        return pairs ? Packed.skip(array, afterMember) : afterMember;
    }

    private int[] positions() {
        if (positions == null) {
            positions = new int[count];
            for (int i = 0, at = first; i < count; i++, at = skip(at)) {
                positions[i] = at;
            }
        }
        return positions;
    }
}
