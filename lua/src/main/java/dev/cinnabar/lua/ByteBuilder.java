package dev.cinnabar.lua;

import java.util.Arrays;

/** A growing string, charged to the running script. */
final class ByteBuilder {
    private final LuaFrame frame;
    private byte[] bytes;
    private int length;

    ByteBuilder(LuaFrame frame, long capacity) {
        this.frame = frame;
        bytes = newBytes(frame, capacity);
    }

    static byte[] newBytes(LuaFrame frame, long length) {
        if (length > Memory.MAX_STRING_LENGTH) {
            throw frame.raise(LuaString.of(Memory.EXHAUSTED));
        }
        frame.allocate(Memory.STRING + length);
        return new byte[(int) length];
    }

    int length() {
        return length;
    }

    private void grow(int more) {
        byte[] larger =
                newBytes(frame, Math.max((long) length + more, Math.min(2L * length + 16, Memory.MAX_STRING_LENGTH)));
        System.arraycopy(bytes, 0, larger, 0, length);
        bytes = larger;
    }

    void add(int value) {
        if (length == bytes.length) {
            grow(1);
        }
        bytes[length++] = (byte) value;
    }

    void add(byte[] source) {
        add(source, 0, source.length);
    }

    void add(byte[] source, int start, int end) {
        int count = end - start;
        if (count > bytes.length - length) {
            grow(count);
        }
        System.arraycopy(source, start, bytes, length, count);
        length += count;
    }

    void add(String text) {
        for (int i = 0; i < text.length(); i++) {
            add(text.charAt(i));
        }
    }

    void repeat(int value, int count) {
        for (int i = 0; i < count; i++) {
            add(value);
        }
    }

    void addBigEndian(long value, int size) {
        for (int shift = 8 * size - 8; shift >= 0; shift -= 8) {
            add((int) (value >> shift));
        }
    }

    LuaString build() {
        return LuaString.wrap(length == bytes.length ? bytes : Arrays.copyOf(bytes, length));
    }
}
