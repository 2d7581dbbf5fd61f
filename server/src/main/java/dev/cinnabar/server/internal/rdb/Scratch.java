package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;

/** A reused place for one string at a time. */
final class Scratch {
    /** An array that grew past this for one long string is given up at the next that is much shorter. */
    private static final int KEPT_BYTES = 128 * 1024;

    private final Bytes view = new Bytes();
    private byte[] array = new byte[Numbers.MAX_LENGTH];

    /** A view of {@code length} bytes for the caller to fill, from the start of its array. */
    Bytes room(int length) {
        if (length > array.length || (array.length > KEPT_BYTES && length < array.length / 2)) {
            // The old array goes first, so that the heap never needs room for both.
            array = new byte[Numbers.MAX_LENGTH];
            view.wrap(array, 0, 0);
            array = new byte[Math.max(Numbers.MAX_LENGTH, length + Math.min(length / 2, 1024))];
        }
        view.wrap(array, 0, length);
        return view;
    }

    /** The string that was put here last. */
    Bytes contents() {
        return view;
    }

    Bytes keep(Bytes text) {
        text.copyTo(room(text.length()).array(), 0);
        return view;
    }

    Bytes spell(long number) {
        view.wrap(array, 0, Numbers.write(number, array, 0));
        return view;
    }
}
