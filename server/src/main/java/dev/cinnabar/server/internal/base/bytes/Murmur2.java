package dev.cinnabar.server.internal.base.bytes;

import dev.cinnabar.server.extension.Slice;

/** MurmurHash2, which the stored formats of HyperLogLog and of RedisBloom's types fix. */
public final class Murmur2 {
    private static final long MULTIPLIER_64 = 0xc6a4a7935bd1e995L;
    private static final int MULTIPLIER_32 = 0x5bd1e995;

    private Murmur2() {}

    /** The variant called 64A. */
    public static long hash64(Slice text, long seed) {
        long hash = seed ^ (text.length() * MULTIPLIER_64);
        int whole = text.length() & -Long.BYTES;
        for (int i = 0; i < whole; i += Long.BYTES) {
            long word = LittleEndian.getLong(text.array(), text.offset() + i);
            hash = (hash ^ (fold(word * MULTIPLIER_64) * MULTIPLIER_64)) * MULTIPLIER_64;
        }
        if (whole < text.length()) {
            hash = (hash ^ Bytes.prefix(text.array(), text.offset() + whole, text.length() - whole)) * MULTIPLIER_64;
        }
        return fold(fold(hash) * MULTIPLIER_64);
    }

    private static long fold(long value) {
        return value ^ (value >>> 47);
    }

    public static int hash32(Slice text, int seed) {
        int hash = seed ^ text.length();
        int whole = text.length() & -Integer.BYTES;
        for (int i = 0; i < whole; i += Integer.BYTES) {
            int word = LittleEndian.getInt(text.array(), text.offset() + i) * MULTIPLIER_32;
            hash = hash * MULTIPLIER_32 ^ (word ^ (word >>> 24)) * MULTIPLIER_32;
        }
        if (whole < text.length()) {
            hash = (hash ^ (int) Bytes.prefix(text.array(), text.offset() + whole, text.length() - whole))
                    * MULTIPLIER_32;
        }
        hash = (hash ^ (hash >>> 13)) * MULTIPLIER_32;
        return hash ^ (hash >>> 15);
    }
}
