package dev.cinnabar.json.internal.document;

import java.util.Arrays;

/** Text that is being put together. */
public final class Buffer {
    private static final int LARGEST_KEPT = 64 * 1024;

    byte[] array;
    int length;

    public Buffer(int capacity) {
        array = new byte[capacity];
    }

    public byte[] array() {
        return array;
    }

    public int length() {
        return length;
    }

    /** Empties the buffer, and lets go of an array that one large value made it grow. */
    public Buffer clear() {
        if (array.length > LARGEST_KEPT) {
            array = new byte[1024];
        }
        length = 0;
        return this;
    }

    public Buffer ensureRoom(int count) {
        if (count > array.length - length) {
            array = Arrays.copyOf(array, Math.max(length + count, array.length + (array.length >> 1)));
        }
        return this;
    }

    public Buffer add(int b) {
        ensureRoom(1);
        array[length++] = (byte) b;
        return this;
    }

    public Buffer add(byte[] bytes) {
        return add(bytes, 0, bytes.length);
    }

    public Buffer add(byte[] bytes, int from, int to) {
        ensureRoom(to - from);
        System.arraycopy(bytes, from, array, length, to - from);
        length += to - from;
        return this;
    }

    public Buffer add(JsonValue value) {
        if (value.branch == null) {
            return add(value.text, value.from, value.to());
        }
        ensureRoom(value.length());
        value.branch.writeTo(this::add);
        return this;
    }

    Buffer addAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            add(text.charAt(i));
        }
        return this;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(array, length);
    }
}
