package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing string, charged to the running script. */
public final class ByteBuilder {
    public static final VarHandle BIG_ENDIAN = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    /** Not final, because on ARM that costs a memory fence for each new builder. */
    private Frame frame;

    private byte[] bytes;
    private int length;

    public ByteBuilder(Frame frame, long capacity) {
        this.frame = frame;
        bytes = newBytes(frame, capacity);
    }

    public static byte[] newBytes(Frame frame, long length) {
        if (length > Memory.MAX_STRING_LENGTH) {
            throw frame.raise(LuaString.of(Memory.EXHAUSTED));
        }
        frame.allocate(Memory.STRING + length);
        return new byte[(int) length];
    }

    public int length() {
        return length;
    }

    private void grow(int more) {
        byte[] larger =
                newBytes(frame, Math.max((long) length + more, Math.min(2L * length + 16, Memory.MAX_STRING_LENGTH)));
        System.arraycopy(bytes, 0, larger, 0, length);
        bytes = larger;
    }

    public void add(int value) {
        if (length == bytes.length) {
            grow(1);
        }
        bytes[length++] = (byte) value;
    }

    public void add(byte[] source) {
        add(source, 0, source.length);
    }

    public void add(byte[] source, int start, int end) {
        int count = end - start;
        if (count > bytes.length - length) {
            grow(count);
        }
        System.arraycopy(source, start, bytes, length, count);
        length += count;
    }

    public void add(String text) {
        for (int i = 0; i < text.length(); i++) {
            add(text.charAt(i));
        }
    }

    public void repeat(int value, int count) {
        for (int i = 0; i < count; i++) {
            add(value);
        }
    }

    public void addBigEndian(long value, int size) {
        if (size == Long.BYTES && size <= bytes.length - length) {
            BIG_ENDIAN.set(bytes, length, value);
            length += size;
            return;
        }
        for (int shift = 8 * size - 8; shift >= 0; shift -= 8) {
            add((int) (value >> shift));
        }
    }

    public LuaString build() {
        return LuaString.wrap(length == bytes.length ? bytes : Arrays.copyOf(bytes, length));
    }
}
