package dev.cinnabar.server.extension;

import static java.nio.charset.StandardCharsets.UTF_8;

@SuppressWarnings("ArrayRecordComponent") // Sharing the array is the point of a view.
record ArraySlice(byte[] array, int offset, int length) implements Slice {
    @Override
    public String toString() {
        return new String(array, offset, length, UTF_8);
    }
}
