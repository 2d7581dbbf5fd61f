package dev.cinnabar.json.internal.document;

import org.jspecify.annotations.Nullable;

/** Writes a value's text, and can stop and go on later. The value must not change meanwhile. */
public final class TextCursor {
    private static final byte[] BRACKETS = {'{', '}', '[', ']'};

    /** How far a branch has been written. */
    private static final class Place {
        @Nullable
        Place outer;

        Branch branch;
        int run;
        int slot;
        int offset;

        Place(@Nullable Place outer, Branch branch) {
            this.outer = outer;
            this.branch = branch;
        }
    }

    private @Nullable Place place;

    // What is to be written next: a piece of text, and then perhaps a large value.
    private byte[] text = BRACKETS;
    private int from;
    private int to;
    private @Nullable Object large;

    public TextCursor(JsonValue value) {
        large = value.branch;
        if (large == null) {
            piece(value.text, value.from, value.to());
        }
    }

    TextCursor(Branch branch) {
        large = branch;
    }

    /** Writes up to {@code limit} bytes, and returns whether that was all. */
    public boolean write(TextSink sink, int limit) {
        while (from < to || advance()) {
            if (limit == 0) {
                return false;
            }
            int count = Math.min(to - from, limit);
            sink.add(text, from, from + count);
            from += count;
            limit -= count;
        }
        return true;
    }

    private boolean advance() {
        if (large instanceof Branch branch) {
            place = new Place(place, branch);
            bracket(branch, 0);
        } else if (large instanceof byte[] string) {
            piece(string, 0, string.length);
        } else if (place != null) {
            advanceWithin(place);
            return true;
        } else {
            return false;
        }
        large = null;
        return true;
    }

    private void advanceWithin(Place at) {
        Run run = at.branch.run(at.run);
        if (run == null) {
            bracket(at.branch, 1);
            place = at.outer;
            return;
        }
        while (run.large != null && at.slot < run.size) {
            large = run.large[at.slot++];
            if (large != null) {
                piece(run.text, at.offset, run.start(at.slot) - 1);
                at.offset = to;
                return;
            }
        }
        // The last member of all goes without its comma.
        piece(run.text, at.offset, run.used() - (at.branch.run(++at.run) == null ? 1 : 0));
        at.slot = 0;
        at.offset = 0;
    }

    private void bracket(Branch branch, int side) {
        int at = (branch.isObject ? 0 : 2) + side;
        piece(BRACKETS, at, at + 1);
    }

    private void piece(byte[] newText, int newFrom, int newTo) {
        text = newText;
        from = newFrom;
        to = newTo;
    }
}
