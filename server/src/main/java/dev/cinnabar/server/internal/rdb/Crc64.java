package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.LittleEndian;

/** CRC-64 with the Jones polynomial, reflected and with no final inversion, 16 bytes at a step. */
final class Crc64 {
    private static final long POLYNOMIAL = Long.reverse(0xAD93D23594C935A9L);
    /** Row n holds the effect of a byte that has n more bytes after it. */
    private static final long[] TABLE = new long[16 * 256];

    static {
        for (int i = 0; i < TABLE.length; i++) {
            long crc = i < 256 ? i : TABLE[i - 256];
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                crc = crc >>> 1 ^ (-(crc & 1) & POLYNOMIAL);
            }
            TABLE[i] = crc;
        }
    }

    private Crc64() {}

    static long update(long previous, byte[] array, int from, int to) {
        long crc = previous;
        int at = from;
        for (; at <= to - 2 * Long.BYTES; at += 2 * Long.BYTES) {
            crc = effect(LittleEndian.getLong(array, at + Long.BYTES), 0)
                    ^ effect(crc ^ LittleEndian.getLong(array, at), Long.BYTES * 256);
        }
        for (; at < to; at++) {
            crc = crc >>> 8 ^ TABLE[((int) crc ^ array[at]) & 0xFF];
        }
        return crc;
    }

    /** The effect of eight bytes, given the row of the last. The parentheses keep the chain of dependencies short. */
    private static long effect(long word, int row) {
        return ((TABLE[row + 7 * 256 + ((int) word & 0xFF)] ^ TABLE[row + 6 * 256 + ((int) (word >>> 8) & 0xFF)])
                        ^ (TABLE[row + 5 * 256 + ((int) (word >>> 16) & 0xFF)]
                                ^ TABLE[row + 4 * 256 + ((int) (word >>> 24) & 0xFF)]))
                ^ ((TABLE[row + 3 * 256 + ((int) (word >>> 32) & 0xFF)]
                                ^ TABLE[row + 2 * 256 + ((int) (word >>> 40) & 0xFF)])
                        ^ (TABLE[row + 256 + ((int) (word >>> 48) & 0xFF)] ^ TABLE[row + (int) (word >>> 56)]));
    }
}
