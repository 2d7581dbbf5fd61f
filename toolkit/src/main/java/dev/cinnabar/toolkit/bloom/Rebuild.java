package dev.cinnabar.toolkit.bloom;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One rebuild. The bits are set in this process and uploaded in pieces, while Redis collects concurrent adds in a second
 * string; the filter becomes the union. Each step checks that both strings are still this rebuild's, in the same term.
 */
final class Rebuild {
    private static final Script BEGIN = RedisBloomFilter.script("begin.lua");
    private static final Script UPLOAD = RedisBloomFilter.script("upload.lua");
    private static final Script FINISH = RedisBloomFilter.script("finish.lua");
    private static final long LEASE_MILLIS = 30_000;
    private static final int PIECE_BYTES = 256 << 10;

    private final Redis redis;
    private final List<Key> keys;
    private final Shape shape;
    private final byte[] id = new byte[12];

    Rebuild(Redis redis, List<Key> keys, Shape shape) {
        this.redis = redis;
        this.keys = keys;
        this.shape = shape;
        ThreadLocalRandom.current().nextBytes(id);
    }

    boolean run(Supplier<? extends Stream<?>> source) {
        if (!redis.eval(BEGIN, keys, Redis.PRIMARY_TERM, id, shape.hashes(), shape.size(), LEASE_MILLIS)
                .asBoolean()) {
            return false;
        }
        Future<?> renewal =
                redis.scheduler().scheduleWithFixedDelay(this::renew, LEASE_MILLIS / 6, LEASE_MILLIS / 6, MILLISECONDS);
        boolean uploaded = false;
        try {
            uploaded = upload(collect(source));
        } finally {
            renewal.cancel(false);
            if (!uploaded) {
                // If this fails too, the lease runs out.
                redis.evalAsync(FINISH, keys, Redis.PRIMARY_TERM, id, 0)
                        .handle((reply, failure) -> true)
                        .join();
            }
        }
        return uploaded && redis.eval(FINISH, keys, Redis.PRIMARY_TERM, id, 1).asBoolean();
    }

    private void renew() {
        var unused = redis.evalAsync(UPLOAD, keys, Redis.PRIMARY_TERM, id, LEASE_MILLIS);
    }

    private byte[] collect(Supplier<? extends Stream<?>> source) {
        byte[] bits = new byte[shape.bytes()];
        try (Stream<?> ids = source.get()) {
            ids.map(Shape.Hash::of).forEachOrdered(hash -> {
                for (int round = 0; round < shape.hashes(); round++) {
                    long offset = shape.offset(hash, round);
                    bits[(int) (offset >>> 3)] |= (byte) (0x80 >>> (offset & 7));
                }
            });
        }
        return bits;
    }

    /** The last piece goes first, so that Redis allocates the string once. */
    private boolean upload(byte[] bits) {
        for (int end = bits.length; end > Shape.HEADER_BYTES; end -= PIECE_BYTES) {
            int start = Math.max(Shape.HEADER_BYTES, end - PIECE_BYTES);
            byte[] piece = Arrays.copyOfRange(bits, start, end);
            if (!redis.eval(UPLOAD, keys, Redis.PRIMARY_TERM, id, LEASE_MILLIS, start, piece)
                    .asBoolean()) {
                return false;
            }
        }
        return true;
    }
}
