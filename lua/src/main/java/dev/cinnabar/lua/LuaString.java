package dev.cinnabar.lua;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable string of bytes. Conversions from and to {@link String} map one char to one byte (ISO 8859-1). */
public final class LuaString implements Comparable<LuaString> {
    private static final LuaString EMPTY = new LuaString(new byte[0]);
    private static final LuaString[] SINGLE_BYTES = new LuaString[256];

    static {
        for (int i = 0; i < SINGLE_BYTES.length; i++) {
            SINGLE_BYTES[i] = new LuaString(new byte[] {(byte) i});
        }
    }

    /** Never changes. It is not final, because on ARM that costs a memory fence for each new string. */
    private byte[] bytes;

    private int hash;

    private LuaString(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Takes the array over without a copy: the caller must never change it again. */
    public static LuaString wrap(byte[] bytes) {
        return new LuaString(bytes);
    }

    /** Copies a slice. */
    public static LuaString copyOf(byte[] source, int offset, int length) {
        if (length <= 1) {
            return length == 0 ? EMPTY : ofByte(source[offset]);
        }
        byte[] copy = new byte[length];
        System.arraycopy(source, offset, copy, 0, length);
        return new LuaString(copy);
    }

    /** One byte for each char. */
    public static LuaString of(String text) {
        return new LuaString(text.getBytes(StandardCharsets.ISO_8859_1));
    }

    /** The string of one byte, the lowest of {@code value}. */
    public static LuaString ofByte(int value) {
        return SINGLE_BYTES[value & 0xff];
    }

    /** The whole content, not a copy: the caller must not change it. */
    public byte[] bytes() {
        return bytes;
    }

    /** The number of bytes. */
    public int length() {
        return bytes.length;
    }

    /** MurmurHash3 seeded with the length, as in Valkey's Lua, since it decides the order of a table's entries. */
    @Override
    public int hashCode() {
        if (hash == 0) {
            hash = murmur3(bytes);
        }
        return hash;
    }

    private static int murmur3(byte[] data) {
        int state = data.length;
        int at = 0;
        for (; at + 4 <= data.length; at += 4) {
            int word =
                    (data[at] & 0xff) | (data[at + 1] & 0xff) << 8 | (data[at + 2] & 0xff) << 16 | data[at + 3] << 24;
            state = Integer.rotateLeft(state ^ scramble(word), 13) * 5 + 0xe6546b64;
        }
        int tail = 0;
        for (int i = data.length - 1; i >= at; i--) {
            tail = tail << 8 | (data[i] & 0xff);
        }
        state ^= scramble(tail) ^ data.length;
        state = (state ^ state >>> 16) * 0x85ebca6b;
        state = (state ^ state >>> 13) * 0xc2b2ae35;
        return state ^ state >>> 16;
    }

    private static int scramble(int word) {
        return Integer.rotateLeft(word * 0xcc9e2d51, 15) * 0x1b873593;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LuaString string && Arrays.equals(bytes, string.bytes);
    }

    @Override
    public int compareTo(LuaString other) {
        return Arrays.compareUnsigned(bytes, other.bytes);
    }

    @Override
    public String toString() {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }
}
