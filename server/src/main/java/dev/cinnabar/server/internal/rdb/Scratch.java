package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Numbers;

/** A reused place for one string at a time. */
final class Scratch {
    private final Bytes view = new Bytes();
    private byte[] array = new byte[Numbers.MAX_LENGTH];

    /** A view of {@code length} bytes for the caller to fill, from the start of its array. */
    Bytes room(int length) {
        if (length > array.length) {
            array = new byte[length + Math.min(length / 2, 1024)];
        }
        view.wrap(array, 0, length);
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
