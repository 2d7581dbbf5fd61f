package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import org.jspecify.annotations.Nullable;

/** A cursor over a list, in either direction. */
final class ListCursor extends Cursor {
    private final @Nullable LargeList list;
    private final boolean backwards;
    private final byte[] digits = new byte[Numbers.MAX_LENGTH];
    private int runIndex;
    private byte[] array;
    private int at;
    private int limit;

    /** The first step is to the element at {@code index} in {@code run}, which is {@code list}'s chunk if it is large. */
    ListCursor(@Nullable LargeList list, ListBlock run, int runIndex, int index, boolean backwards) {
        this.list = list;
        this.backwards = backwards;
        this.runIndex = runIndex;
        this.array = run.array();
        this.at = run.position(backwards ? index + 1 : index);
        this.limit = backwards ? run.start() : run.end();
    }

    @Override
    public boolean next() {
        if (at == limit && !nextRun()) {
            return false;
        }
        ListElement.read(array, step(), member, digits);
        return true;
    }

    /** Moves on by one element, which must exist, and tells whether it is equal to {@code wanted}. */
    boolean nextIs(ListElement wanted) {
        return (at != limit || nextRun()) && wanted.isAt(array, step());
    }

    /** Returns where the element that it passes starts. */
    private int step() {
        int start = backwards ? ListElement.before(array, at) : at;
        at = backwards ? start : ListElement.after(array, at);
        return start;
    }

    private boolean nextRun() {
        int next = runIndex + (backwards ? -1 : 1);
        if (list == null || next < 0 || next == list.chunks()) {
            return false;
        }
        ListBlock run = list.chunk(next);
        runIndex = next;
        array = run.array();
        at = backwards ? run.end() : run.start();
        limit = backwards ? run.start() : run.end();
        return true;
    }
}
