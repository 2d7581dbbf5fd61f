package dev.cinnabar.toolkit.bloom;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.internal.key.KeyText;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * A filter's size in bits, and how many of them an id sets.
 *
 * <p>The stored string starts with 32 bytes: the primary's term (12), the state (1), the hashes (1), two zeros, the size
 * (4) and the id of the rebuild (12). Settings and bits share the key, so neither can be lost without the other.
 */
record Shape(long size, int hashes) {
    static final int HEADER_BYTES = 32;
    private static final long MAX_SIZE = (1L << 32) - HEADER_BYTES * 8;

    /** Two numbers of 46 bits from an id's SHA-256, small enough for Lua to calculate with exactly. */
    record Hash(long first, long step) {
        private static final ThreadLocal<MessageDigest> SHA = ThreadLocal.withInitial(() -> {
            try {
                return MessageDigest.getInstance("SHA-256");
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException(e);
            }
        });

        static Hash of(Object id) {
            ByteBuffer digest = ByteBuffer.wrap(SHA.get().digest(KeyText.of(id).getBytes(UTF_8)));
            return new Hash(digest.getLong() >>> 18, digest.getLong() >>> 18);
        }
    }

    static Shape sizedFor(long ids, double falsePositiveRate) {
        double ln2 = Math.log(2);
        double bitsPerId = -Math.log(falsePositiveRate) / (ln2 * ln2);
        if (ids * bitsPerId > MAX_SIZE) {
            throw new IllegalArgumentException(ids + " ids at a rate of " + falsePositiveRate
                    + " need more than the 512 MB that Redis allows a string");
        }
        // An odd size, and not a tiny one, keeps an id's positions from repeating.
        return new Shape(
                Math.max(8191, (long) (ids * bitsPerId) - 1) | 1, (int) Math.max(1, Math.round(bitsPerId * ln2)));
    }

    /** The offset of one of an id's bits, counted from the start of the header. */
    long offset(Hash hash, int round) {
        return HEADER_BYTES * 8 + (hash.first + round * hash.step) % size;
    }

    int bytes() {
        return HEADER_BYTES + (int) ((size + 7) / 8);
    }
}
