package dev.cinnabar.server.internal.base.bytes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads and writes numbers at any position in a byte array. */
public final class LittleEndian {
    private static final VarHandle CHARS = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private LittleEndian() {}

    public static int getUnsignedShort(byte[] array, int at) {
        return (char) CHARS.get(array, at);
    }

    public static void putShort(byte[] array, int at, int value) {
        CHARS.set(array, at, (char) value);
    }

    public static int getInt(byte[] array, int at) {
        return (int) INTS.get(array, at);
    }

    public static void putInt(byte[] array, int at, int value) {
        INTS.set(array, at, value);
    }

    public static long getLong(byte[] array, int at) {
        return (long) LONGS.get(array, at);
    }

    public static void putLong(byte[] array, int at, long value) {
        LONGS.set(array, at, value);
    }

    /** The fewest bytes that hold a signed number. */
    public static int signedWidth(long value) {
        return (Long.SIZE - Long.numberOfLeadingZeros(value ^ value >> 63)) / Byte.SIZE + 1;
    }

    /** Reads a signed number of one to eight bytes. */
    public static long getSigned(byte[] array, int at, int width) {
        if (at + width >= Long.BYTES) {
            return getLong(array, at + width - Long.BYTES) >> (Long.SIZE - width * Byte.SIZE);
        }
        long value = array[at + width - 1];
        for (int i = width - 2; i >= 0; i--) {
            value = value << Byte.SIZE | (array[at + i] & 0xFF);
        }
        return value;
    }

    public static void putSigned(byte[] array, int at, int width, long value) {
        for (int i = 0; i < width; i++) {
            array[at + i] = (byte) (value >> (i * Byte.SIZE));
        }
    }

    public static double getDouble(byte[] array, int at) {
        return Double.longBitsToDouble(getLong(array, at));
    }

    public static void putDouble(byte[] array, int at, double value) {
        putLong(array, at, Double.doubleToRawLongBits(value));
    }
}
