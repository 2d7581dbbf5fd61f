package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;

/**
 * LZF without framing. A control byte below 32 is followed by that many literal bytes and one more. Any other starts a
 * copy of earlier output: three bits of length less two (7 adds the next byte), and 13 bits of distance less one.
 */
final class Lzf {
    /** Three bytes can stand for 264. */
    static final int MAX_EXPANSION = 88;

    private static final int MAX_LITERALS = 32;
    private static final int MAX_DISTANCE = 1 << 13;
    private static final int MAX_MATCH = 264;
    private static final int LONG_MATCH = 7;
    private static final int HASH_BITS = 12;
    private static final String DAMAGED = "damaged compressed string";

    /** Where each hash of four bytes was last seen, counted through all inputs, so that earlier ones have no effect. */
    private final long[] seen = new long[1 << HASH_BITS];

    private long compressedBytes = 1;

    /** Returns the position after the output, or -1 if that would pass {@code limit}. */
    int compress(Bytes text, byte[] target, int from, int limit) {
        return compress(text.array(), text.offset(), text.length(), target, from, limit);
    }

    int compress(byte[] source, int start, int bytes, byte[] target, int from, int limit) {
        int end = start + bytes;
        int out = from;
        int literalsFrom = start;
        long base = compressedBytes - start;
        compressedBytes += bytes;
        for (int at = start; at <= end - Integer.BYTES; ) {
            int word = LittleEndian.getInt(source, at);
            int hash = (word * 0x9E3779B1) >>> (Integer.SIZE - HASH_BITS);
            int match = (int) Math.max(-1, seen[hash] - base);
            seen[hash] = base + at;
            if (match < start || at - match > MAX_DISTANCE || LittleEndian.getInt(source, match) != word) {
                at += Math.min(
                        end - at, 1 + ((at - literalsFrom) >>> 5)); // skips faster through data that does not compress
                continue;
            }
            int length = commonLength(source, match, at, Math.min(MAX_MATCH, end - at));
            out = literals(source, literalsFrom, at, target, out, limit - 3);
            if (out < 0) {
                return -1;
            }
            int distance = at - match - 1;
            target[out++] = (byte) (Math.min(length - 2, LONG_MATCH) << 5 | distance >>> 8);
            if (length - 2 >= LONG_MATCH) {
                target[out++] = (byte) (length - 2 - LONG_MATCH);
            }
            target[out++] = (byte) distance;
            at += length;
            literalsFrom = at;
        }
        return literals(source, literalsFrom, end, target, out, limit);
    }

    /** Most matches are too short for the start-up cost of {@code Arrays.mismatch}. */
    private static int commonLength(byte[] source, int first, int second, int most) {
        int length = Integer.BYTES;
        for (; length <= most - Long.BYTES; length += Long.BYTES) {
            long differing =
                    LittleEndian.getLong(source, first + length) ^ LittleEndian.getLong(source, second + length);
            if (differing != 0) {
                return length + Long.numberOfTrailingZeros(differing) / Byte.SIZE;
            }
        }
        while (length < most && source[first + length] == source[second + length]) {
            length++;
        }
        return length;
    }

    private static int literals(byte[] source, int from, int to, byte[] target, int start, int limit) {
        if ((long) to - from + (to - from + MAX_LITERALS - 1L) / MAX_LITERALS > (long) limit - start) {
            return -1;
        }
        int out = start;
        for (int at = from; at < to; at += MAX_LITERALS) {
            int count = Math.min(MAX_LITERALS, to - at);
            target[out] = (byte) (count - 1);
            System.arraycopy(source, at, target, out + 1, count);
            out += count + 1;
        }
        return out;
    }

    /** Fills exactly the first {@code length} bytes of {@code target}. */
    static void expand(Bytes compressed, byte[] target, int length) {
        new Expansion(target, 0, length).take(compressed, true);
    }

    /** Fills a part of an array from compressed bytes that come piece by piece. */
    static final class Expansion {
        private final byte[] target;
        private final int start;
        private final int limit;
        private int filledTo;

        Expansion(byte[] target, int start, int length) {
            this.target = target;
            this.start = start;
            this.limit = start + length;
            filledTo = start;
        }

        /** Returns how many bytes it has used. Unless the piece is the last, a few are left for the next. */
        int take(Bytes compressed, boolean isLast) {
            byte[] source = compressed.array();
            int end = compressed.offset() + compressed.length();
            int safeEnd = isLast ? end : end - MAX_LITERALS;
            int out = filledTo;
            int at = compressed.offset();
            while (at < safeEnd) {
                int control = source[at++] & 0xFF;
                if (control < MAX_LITERALS) {
                    RdbException.check(control < end - at && control < limit - out, DAMAGED);
                    System.arraycopy(source, at, target, out, control + 1);
                    at += control + 1;
                    out += control + 1;
                    continue;
                }
                boolean isLong = control >>> 5 == LONG_MATCH;
                RdbException.check(end - at >= (isLong ? 2 : 1), DAMAGED);
                int count = 2 + (control >>> 5) + (isLong ? source[at++] & 0xFF : 0);
                int from = out - 1 - ((control & 31) << 8 | (source[at++] & 0xFF));
                RdbException.check(from >= start && count <= limit - out, DAMAGED);
                // A copy that overlaps its source repeats it, so each round can take twice as much.
                for (int stop = out + count; out < stop; ) {
                    int step = Math.min(stop - out, out - from);
                    System.arraycopy(target, from, target, out, step);
                    out += step;
                }
            }
            RdbException.check(!isLast || out == limit, DAMAGED);
            filledTo = out;
            return at - compressed.offset();
        }
    }
}
