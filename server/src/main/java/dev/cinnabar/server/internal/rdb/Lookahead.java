package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.store.Table;

/**
 * Skims the bytes that an input has buffered for the keys or members that come next, and has their table prefetch them.
 * Waiting for one cache miss after another is most of the cost of filling a large table. It is only a hint, so it gives
 * up at anything unusual and checks nothing.
 */
final class Lookahead {
    private static final int BATCH = 32;
    private static final int MAX_SKIMMED_ELEMENTS = 16;
    private static final int MIN_TABLE_SIZE = 4096;
    /** No step reads further than this before the position is checked again. */
    private static final int MARGIN_BYTES = 32;

    private static final byte[] NOTHING = {};

    private final long[] hashes = new long[BATCH];
    private byte[] array = NOTHING;
    private int at;
    private int limit;
    private int covered;

    /** To be called before each key is read, with its type already taken from the input. */
    void beforeKey(RdbInput in, int type, Table keys) {
        if (isDue(in, keys)) {
            int count = 0;
            for (int next = type; count < BATCH && at < limit; next = nextType()) {
                count = hashString(count);
                skipValue(next);
            }
            prefetch(keys, count);
        }
    }

    /** To be called before each element of a set, hash or sorted set in its plain encoding is read. */
    void beforeElement(RdbInput in, int type, Table members) {
        if (isDue(in, members)) {
            int count = 0;
            while (count < BATCH && at < limit) {
                count = hashString(count);
                skipAfterMember(type);
            }
            prefetch(members, count);
        }
    }

    private boolean isDue(RdbInput in, Table table) {
        if (--covered > 0 || table.size() < MIN_TABLE_SIZE) {
            return false;
        }
        Bytes ahead = in.readAhead();
        array = ahead.array();
        at = ahead.offset();
        limit = at + ahead.length() - MARGIN_BYTES;
        return true;
    }

    private void prefetch(Table table, int count) {
        table.prefetch(hashes, count);
        covered = Math.max(count, 2);
        array = NOTHING;
    }

    private int nextType() {
        if (at < limit && array[at] == (byte) RdbCode.EXPIRY_MILLIS) {
            at += 1 + Long.BYTES;
        }
        int type = at < limit ? array[at++] & 0xFF : RdbCode.END;
        return type > RdbCode.SET_LISTPACK ? giveUp() : type;
    }

    private int hashString(int count) {
        int length = array[at] & 0xFF;
        int start = at + 1;
        skipString();
        if (at >= limit) {
            return count;
        }
        hashes[count] = length < RdbCode.LENGTH_14 ? Bytes.hash64(array, start, length) : 0;
        return count + 1;
    }

    private void skipValue(int type) {
        switch (type) {
            case RdbCode.STRING,
                    RdbCode.SET_INTSET,
                    RdbCode.HASH_LISTPACK,
                    RdbCode.ZSET_LISTPACK,
                    RdbCode.SET_LISTPACK -> skipString();
            case RdbCode.LIST, RdbCode.SET, RdbCode.HASH, RdbCode.ZSET -> {
                int elements = length();
                for (int left = elements > MAX_SKIMMED_ELEMENTS ? giveUp() : elements; left > 0; left--) {
                    skipString();
                    skipAfterMember(type);
                }
            }
            default -> giveUp();
        }
    }

    private void skipAfterMember(int type) {
        if (type == RdbCode.HASH) {
            skipString();
        } else if (type == RdbCode.ZSET) {
            skip(Double.BYTES);
        }
    }

    private void skipString() {
        int first = at < limit ? array[at] & 0xFF : 0;
        if (first == RdbCode.STRING_LZF) {
            at++;
            int compressedLength = length();
            length();
            skip(compressedLength);
        } else if (first >= RdbCode.STRING_INT_8 && first <= RdbCode.STRING_INT_32) {
            skip(1 + (1 << (first - RdbCode.STRING_INT_8)));
        } else {
            skip(length());
        }
    }

    private int length() {
        int first = at < limit ? array[at++] & 0xFF : RdbCode.LENGTH_32;
        if (first >= RdbCode.LENGTH_32) {
            return giveUp();
        }
        return first < RdbCode.LENGTH_14 ? first : (first - RdbCode.LENGTH_14) << 8 | (array[at++] & 0xFF);
    }

    private void skip(int bytes) {
        at = bytes < limit - at ? at + bytes : limit;
    }

    private int giveUp() {
        at = limit;
        return 0;
    }
}
