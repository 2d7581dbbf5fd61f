package dev.cinnabar.server.internal.command.hyperloglog;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;

/** The 64-bit MurmurHash2 with the seed that the stored format fixes. */
final class Murmur2 {
    private static final long SEED = 0xadc83b19L;
    private static final long MULTIPLIER = 0xc6a4a7935bd1e995L;

    private Murmur2() {}

    static long hash(Bytes element) {
        long hash = SEED ^ (element.length() * MULTIPLIER);
        int whole = element.length() & ~7;
        for (int i = 0; i < whole; i += Long.BYTES) {
            long word = LittleEndian.getLong(element.array(), element.offset() + i);
            hash = (hash ^ (fold(word * MULTIPLIER) * MULTIPLIER)) * MULTIPLIER;
        }
        if (whole < element.length()) {
            long rest = 0;
            for (int i = element.length() - 1; i >= whole; i--) {
                rest = (rest << 8) | (element.at(i) & 0xFF);
            }
            hash = (hash ^ rest) * MULTIPLIER;
        }
        return fold(fold(hash) * MULTIPLIER);
    }

    private static long fold(long value) {
        return value ^ (value >>> 47);
    }
}
