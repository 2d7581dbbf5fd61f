package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.Arrays;

/**
 * CRC-64 with the Jones polynomial, reflected and with no final inversion.
 *
 * <p>Tables cost a look-up for each byte, so a long input is first folded into a short one with the same checksum. Adding a multiple of
 * the polynomial to the input does not change the remainder, and this one has only eight terms: x^2312 and each x^(2312 - lag). In
 * GF(2) it is still a multiple with x^8 in the place of x. So a byte can be dropped from the front if it is XORed into the seven
 * bytes that follow it by those lags, and that is done a word at a time. The multiple was found by a generalised birthday search.
 */
final class Crc64 {
    private static final long POLYNOMIAL = Long.reverse(0xAD93D23594C935A9L);
    /** Row n holds the effect of a byte that has n more bytes after it. */
    private static final long[] TABLE = new long[16 * 256];

    private static final int LAG_1 = 175;
    private static final int LAG_2 = 189;
    private static final int LAG_3 = 435;
    private static final int LAG_4 = 1189;
    private static final int LAG_5 = 1338;
    private static final int LAG_6 = 1601;
    private static final int LAG_7 = 2312;

    /** The longest lag, in whole words. A folded input is this long. */
    private static final int HISTORY_BYTES = (LAG_7 + Long.BYTES - 1) & -Long.BYTES;

    private static final int STEP_BYTES = 8192;
    private static final int MIN_FOLDED_BYTES = 4 * HISTORY_BYTES;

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
        if (to - from < MIN_FOLDED_BYTES) {
            return lookUp(previous, array, from, to);
        }
        int wordsEnd = to - (to - from) % Long.BYTES;
        int keptFrom = wordsEnd - HISTORY_BYTES;
        byte[] window = new byte[HISTORY_BYTES + STEP_BYTES];
        // Only the longest lag reaches back this far, and it adds the checksum so far to the first word.
        LittleEndian.putLong(window, HISTORY_BYTES - LAG_7, previous);
        for (int at = from; at < keptFrom; ) {
            int step = Math.min(STEP_BYTES, keptFrom - at);
            fold(array, at, step, window, HISTORY_BYTES);
            System.arraycopy(window, step, window, 0, HISTORY_BYTES);
            at += step;
        }
        // The bytes that are kept take their share of the dropped ones, but pass nothing on.
        Arrays.fill(window, HISTORY_BYTES, 2 * HISTORY_BYTES, (byte) 0);
        fold(array, keptFrom, HISTORY_BYTES, window, 0);
        return lookUp(lookUp(0, window, 0, HISTORY_BYTES), array, wordsEnd, to);
    }

    /** XORs input with the earlier bytes at each lag, with which the window starts, and puts the result at {@code target} in it. */
    private static void fold(byte[] array, int from, int length, byte[] window, int target) {
        for (int i = 0; i < length; i += Long.BYTES) {
            long word = LittleEndian.getLong(array, from + i)
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_7))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_6))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_5))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_4))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_3))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_2))
                    ^ LittleEndian.getLong(window, i + (HISTORY_BYTES - LAG_1));
            LittleEndian.putLong(window, target + i, word);
        }
    }

    private static long lookUp(long previous, byte[] array, int from, int to) {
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
