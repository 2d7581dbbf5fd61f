package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;

/** Which of a cluster's slots a key belongs to. */
public final class HashSlots {
    public static final int COUNT = 16_384;
    /** For a request without keys. */
    public static final int NONE = -1;
    /** For a request whose keys are in different slots. */
    public static final int SEVERAL = -2;

    private HashSlots() {}

    /** Only the key's hash tag counts, if it has one: what stands between its first brace and the next closing one. */
    public static int of(Bytes key) {
        int end = tagEnd(key);
        return crc16(end < 0 ? key : key.slice(indexOf(key, '{', 0) + 1, end)) % COUNT;
    }

    /** The slot of a request's keys, {@link #NONE} or {@link #SEVERAL}. */
    public static int of(Command command, Args args) {
        int[] slot = {NONE};
        command.findKeys(args, (index, access) -> slot[0] = common(slot[0], of(args.at(index))));
        return slot[0];
    }

    public static int common(int first, int second) {
        return first == NONE || first == second ? second : second == NONE ? first : SEVERAL;
    }

    /** Whether every key that a pattern can stand for is in the slot of {@code key}. */
    public static boolean staysWith(Bytes pattern, Bytes key) {
        int end = tagEnd(pattern);
        for (int i = 0; i < (end < 0 ? pattern.length() : end); i++) {
            if ("*?[\\".indexOf(pattern.at(i)) >= 0) {
                return false;
            }
        }
        return of(pattern) == of(key);
    }

    private static int tagEnd(Bytes key) {
        int open = indexOf(key, '{', 0);
        int close = open < 0 ? -1 : indexOf(key, '}', open);
        return close > open + 1 ? close : -1;
    }

    private static int indexOf(Bytes text, char wanted, int from) {
        for (int i = from; i < text.length(); i++) {
            if (text.at(i) == wanted) {
                return i;
            }
        }
        return -1;
    }

    /** CRC-16/XMODEM, a byte at a time: its polynomial, x^16 + x^12 + x^5 + 1, is sparse enough to need no table. */
    private static int crc16(Bytes bytes) {
        int crc = 0;
        for (int i = 0; i < bytes.length(); i++) {
            int top = ((crc >>> 8) ^ bytes.at(i)) & 0xFF;
            top ^= top >>> 4;
            crc = ((crc << 8) ^ (top << 12) ^ (top << 5) ^ top) & 0xFFFF;
        }
        return crc;
    }
}
