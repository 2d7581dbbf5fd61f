package dev.cinnabar.toolkit.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * An entry as Redis holds it. Numbers are big-endian, and times are doubles of microseconds on the server's clock.
 *
 * <pre>
 * entry:  kind (V value, A absent, L only a lease), generation (8), tag stamp, refresh time, expiry time,
 *         lease end, lease token (8), size of the tags (4), version (8),
 *         tags (each a size of 4 and UTF-8), encoded value
 * bucket: primary's term (12), generation (8), time of the last tag invalidation, time until which it is kept
 * </pre>
 */
final class Stored {
    static final int LEASE_AT = 33;
    static final int LEASE_BYTES = 16;
    private static final int HEADER_BYTES = 61;
    private static final int TAGS_SIZE_AT = 49;
    private static final int VERSION_AT = 53;
    private static final int TERM_BYTES = 12;
    private static final int BUCKET_BYTES = 36;

    private final byte[] bytes;
    private final ByteBuffer fields;

    /** One grant of the right to load. A takeover has the same token and a later end. */
    record Lease(long endMicros, long token) {
        static Lease read(byte[] bytes, int at) {
            ByteBuffer fields = ByteBuffer.wrap(bytes);
            return new Lease((long) fields.getDouble(at), fields.getLong(at + 8));
        }

        byte[] bytes() {
            return ByteBuffer.allocate(LEASE_BYTES)
                    .putDouble((double) endMicros)
                    .putLong(token)
                    .array();
        }
    }

    Stored(byte[] bytes) {
        this.bytes = bytes;
        fields = ByteBuffer.wrap(bytes);
    }

    /** The entry, if it is of the bucket's generation and term and its tags need no closer look. */
    static @Nullable Stored ifCurrent(Reply entry, Reply bucket, byte[] term) {
        if (entry.isNil() || bucket.isNil()) {
            return null;
        }
        byte[] bytes = entry.asBytes();
        byte[] state = bucket.asBytes();
        if (bytes.length < HEADER_BYTES
                || state.length < BUCKET_BYTES
                || !Arrays.equals(state, 0, TERM_BYTES, term, 0, TERM_BYTES)
                || !Arrays.equals(state, TERM_BYTES, TERM_BYTES + 8, bytes, 1, 9)) {
            return null;
        }
        Stored stored = new Stored(bytes);
        return stored.tagsSize() == 0
                        || stored.fields.getDouble(9) >= ByteBuffer.wrap(state).getDouble(20)
                ? stored
                : null;
    }

    /** The entry, if the bytes hold a header and the tags that it announces. */
    static @Nullable Stored ifWhole(byte[] bytes) {
        if (bytes.length < HEADER_BYTES) {
            return null;
        }
        Stored stored = new Stored(bytes);
        long end = HEADER_BYTES + Integer.toUnsignedLong(stored.tagsSize());
        long at = HEADER_BYTES;
        while (end <= bytes.length && at + 4 <= end) {
            at += 4 + Integer.toUnsignedLong(stored.fields.getInt((int) at));
        }
        return at == end ? stored : null;
    }

    /** An entry whose header the script completes. A null payload is absence. */
    static byte[] body(byte @Nullable [] payload, List<String> tags) {
        List<byte[]> encoded = new ArrayList<>(tags.size());
        int tagsSize = 0;
        for (String tag : tags) {
            byte[] text = tag.getBytes(UTF_8);
            encoded.add(text);
            tagsSize += 4 + text.length;
        }
        ByteBuffer body = ByteBuffer.allocate(HEADER_BYTES + tagsSize + (payload == null ? 0 : payload.length));
        body.put((byte) (payload == null ? 'A' : 'V'))
                .position(TAGS_SIZE_AT)
                .putInt(tagsSize)
                .putLong(ThreadLocalRandom.current().nextLong() | 1);
        encoded.forEach(tag -> body.putInt(tag.length).put(tag));
        return payload == null ? body.array() : body.put(payload).array();
    }

    boolean hasAnswer() {
        return bytes[0] != 'L';
    }

    /** Whether the key's last load ended with nothing to cache, a short while ago. Such an entry has no other expiry. */
    boolean lastLoadGaveUp(long nowMicros) {
        return !hasAnswer() && nowMicros < expiresAt();
    }

    long refreshAt() {
        return (long) fields.getDouble(17);
    }

    long expiresAt() {
        return (long) fields.getDouble(25);
    }

    Lease lease() {
        return Lease.read(bytes, LEASE_AT);
    }

    /** What tells this write of the entry from any other. */
    byte[] identity() {
        return Arrays.copyOf(bytes, LEASE_AT);
    }

    /** A random number that the value keeps for as long as it is stored. It is never zero. */
    long version() {
        return fields.getLong(VERSION_AT);
    }

    /** The header and the tags. */
    byte[] withoutValue() {
        return Arrays.copyOf(bytes, HEADER_BYTES + tagsSize());
    }

    int size() {
        return bytes.length;
    }

    private int tagsSize() {
        return fields.getInt(TAGS_SIZE_AT);
    }

    List<String> tags() {
        List<String> tags = new ArrayList<>(0);
        for (int at = HEADER_BYTES; at < HEADER_BYTES + tagsSize(); at += 4 + fields.getInt(at)) {
            tags.add(new String(bytes, at + 4, fields.getInt(at), UTF_8));
        }
        return tags;
    }

    @Nullable
    Object decode(Codec<?> codec) {
        int start = HEADER_BYTES + tagsSize();
        return bytes[0] == 'A' ? null : codec.decode(bytes, start, bytes.length - start);
    }
}
