package dev.cinnabar.json.internal.document;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A few neighbouring members of a {@link Branch}: their text, each followed by a comma, and where each ends. A value that is too
 * long for that leaves only its name and comma in the text, and is kept in {@link #large}.
 */
final class Run {
    static final int MAX_MEMBERS = 32;

    private static final int OBJECT_BYTES = 32;

    /** The version of the document that may change this run. See {@link JsonDocument}. */
    @Nullable
    Object owner;

    byte[] text;
    int[] ends;
    int size;

    /** For each member a branch, a string's text, or null. It is as long as {@link #ends}, or absent. */
    @Nullable
    Object @Nullable [] large;

    Run(@Nullable Object owner, byte[] text, int[] ends, int size, @Nullable Object @Nullable [] large) {
        this.owner = owner;
        this.text = text;
        this.ends = ends;
        this.size = size;
        this.large = large;
    }

    Run copy(@Nullable Object newOwner) {
        return new Run(newOwner, text.clone(), ends.clone(), size, large == null ? null : large.clone());
    }

    int start(int slot) {
        return slot == 0 ? 0 : ends[slot - 1];
    }

    int used() {
        return start(size);
    }

    @Nullable
    Object large(int slot) {
        return large == null ? null : large[slot];
    }

    /** The heap taken, without the large values. */
    long bytes() {
        return OBJECT_BYTES
                + Text.arrayBytes(text.length)
                + Text.arrayBytes(4L * ends.length) * (large == null ? 1 : 2);
    }

    int find(Name name) {
        byte[] text = this.text;
        int[] ends = this.ends;
        // Names often share a beginning, so look at the last letter first.
        int last = name.text.length - 3;
        byte lastLetter = name.text[last];
        for (int slot = 0, start = 0; slot < size; start = ends[slot++]) {
            if (start + last < ends[slot] && text[start + last] == lastLetter && name.isAt(text, start)) {
                return slot;
            }
        }
        return -1;
    }

    void setLarge(int slot, @Nullable Object value) {
        if (large == null && value != null) {
            large = new Object[ends.length];
        }
        if (large != null) {
            large[slot] = value;
        }
    }

    /** Makes the text between {@code from} and {@code to}, which starts in member {@code slot}, {@code length} bytes long. */
    void resize(int slot, int from, int to, int length) {
        int growth = length - (to - from);
        if (growth == 0) {
            return;
        }
        int used = used();
        text = resized(text, used, from, to, length);
        for (int i = slot; i < size; i++) {
            ends[i] += growth;
        }
    }

    /** Moves what follows {@code to} so that {@code length} bytes fit at {@code from}, in a new array if this one fits badly. */
    private static byte[] resized(byte[] text, int used, int from, int to, int length) {
        int needed = used - (to - from) + length;
        byte[] target = text;
        if (needed > text.length || needed < text.length - (text.length >> 2) - 32) {
            target = new byte[(needed + (needed >> 3) + 7) & ~7];
            System.arraycopy(text, 0, target, 0, from);
        }
        System.arraycopy(text, to, target, from + length, used - to);
        return target;
    }

    /** Adds a member of {@code length} bytes with its comma, and returns where the caller is to write it. */
    int open(int slot, int length) {
        if (size == ends.length) {
            ends = Arrays.copyOf(ends, Math.min(MAX_MEMBERS, Math.max(4, 2 * size)));
            large = large == null ? null : Arrays.copyOf(large, ends.length);
        }
        int start = start(slot);
        if (slot == size && start + length > text.length) {
            // More is likely to follow, so make room for as many members as there are slots, within reason.
            long expected = (long) (start + length) * ends.length / (size + 1);
            text = Arrays.copyOf(text, ((int) Math.min(expected, start + length + 1024) + 7) & ~7);
        } else if (slot < size) {
            text = resized(text, used(), start, start, length);
        }
        for (int i = size++; i > slot; i--) {
            ends[i] = ends[i - 1] + length;
            setLarge(i, large(i - 1));
        }
        ends[slot] = start + length;
        setLarge(slot, null);
        text[start + length - 1] = ',';
        return start;
    }

    void remove(int slot, int count) {
        resize(slot, start(slot), start(slot + count), 0);
        size -= count;
        System.arraycopy(ends, slot + count, ends, slot, size - slot);
        if (large != null) {
            System.arraycopy(large, slot + count, large, slot, size - slot);
            Arrays.fill(large, size, size + count, null);
        }
    }
}
