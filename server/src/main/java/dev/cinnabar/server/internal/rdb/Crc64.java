package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.LittleEndian;

/** CRC-64 with the Jones polynomial, reflected and with no final inversion, eight bytes at a step. */
final class Crc64 {
    private static final long POLYNOMIAL = Long.reverse(0xAD93D23594C935A9L);
    /** Row n holds the effect of a byte that has n more bytes after it. */
    private static final long[] TABLE = new long[8 * 256];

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
        long[] table = TABLE;
        long crc = previous;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = crc ^ LittleEndian.getLong(array, at);
            crc = table[7 * 256 + ((int) word & 0xFF)]
                    ^ table[6 * 256 + ((int) (word >>> 8) & 0xFF)]
                    ^ table[5 * 256 + ((int) (word >>> 16) & 0xFF)]
                    ^ table[4 * 256 + ((int) (word >>> 24) & 0xFF)]
                    ^ table[3 * 256 + ((int) (word >>> 32) & 0xFF)]
                    ^ table[2 * 256 + ((int) (word >>> 40) & 0xFF)]
                    ^ table[256 + ((int) (word >>> 48) & 0xFF)]
                    ^ table[(int) (word >>> 56)];
        }
        for (; at < to; at++) {
            crc = crc >>> 8 ^ table[((int) crc ^ array[at]) & 0xFF];
        }
        return crc;
    }
}
