package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * BF.SCANDUMP and BF.LOADCHUNK. The first chunk describes the filter, and the others are pieces of its layers' bitmaps. A chunk's
 * iterator is one more than the number of bitmap bytes up to its end.
 *
 * <p>The description is RedisBloom's, little-endian: the items (8 bytes), layers (4), options (4) and expansion (4), and for each
 * layer its bytes (8), bits (8), items (8), error rate (8), bits per item (8), probes (4), capacity (8) and a zero (1). A seeded
 * filter adds its seed (8) and tightening (8), for which RedisBloom refuses it.
 */
final class BloomChunks {
    static final int MAX_CHUNK_BYTES = 16 << 20;
    private static final int HEADER_BYTES = 20;
    private static final int LAYER_BYTES = 53;
    private static final int SEED_BYTES = 16;
    private static final ErrorReply BAD_DATA = new ErrorReply("ERR received bad data");

    /** The part of a layer's bitmap that is still to be sent or received. */
    private record Rest(long position, long length) {}

    private BloomChunks() {}

    static void dump(Call call, BloomFilter filter, ReplyWriter reply) {
        long iterator = call.longAt(2, new ErrorReply("Second argument must be numeric"));
        Rest rest = restFrom(filter, iterator - 1);
        byte[] chunk = iterator == 0
                ? describe(filter)
                : rest == null
                        ? new byte[0]
                        : filter.data.read(rest.position, (int) Math.min(rest.length, MAX_CHUNK_BYTES));
        reply.array(2);
        reply.integer(iterator == 0 ? 1 : rest == null ? 0 : iterator + chunk.length);
        reply.bulk(chunk);
    }

    static void load(Call call, @Nullable BloomFilter filter, long maxBytes, ReplyWriter reply) {
        long iterator = call.longAt(2, new ErrorReply("ERR Second argument must be numeric"));
        Slice chunk = call.at(3);
        if (filter == null && iterator == 1) {
            BloomFilter created = build(call, chunk, maxBytes);
            call.put(1, created.type, created, null);
        } else if (filter == null) {
            throw Requests.NOT_FOUND;
        } else if (iterator <= 0 || iterator < chunk.length()) {
            throw BAD_DATA;
        } else {
            Rest rest = restFrom(filter, iterator - 1 - chunk.length());
            if (rest == null) {
                throw new ErrorReply("ERR invalid offset - no link found");
            } else if (chunk.length() > rest.length) {
                throw new ErrorReply("ERR invalid chunk - Too big for current filter");
            }
            call.update(1, filter.type, null).data.write(rest.position, chunk);
        }
        reply.ok();
    }

    private static @Nullable Rest restFrom(BloomFilter filter, long offset) {
        long skipped = offset;
        for (long at : filter.positions()) {
            long bytes = filter.layer(at).bytes();
            if (skipped < bytes) {
                return skipped < 0 ? null : new Rest(BloomFilter.bitmapOf(at) + skipped, bytes - skipped);
            }
            skipped -= bytes;
        }
        return null;
    }

    private static byte[] describe(BloomFilter filter) {
        boolean seeded = filter.type == SeededBloomType.TYPE;
        ByteBuffer out = ByteBuffer.allocate(
                        HEADER_BYTES + LAYER_BYTES * filter.layerCount() + (seeded ? SEED_BYTES : 0))
                .order(ByteOrder.LITTLE_ENDIAN);
        out.putLong(filter.items()).putInt(filter.layerCount());
        out.putInt(RedisBloomType.options(filter)).putInt((int) RedisBloomType.storedExpansion(filter));
        for (long at : filter.positions()) {
            BloomFilter.Layer layer = filter.layer(at);
            out.putLong(layer.bytes()).putLong(layer.bytes() * Byte.SIZE).putLong(layer.items());
            out.putDouble(layer.errorRate()).putDouble(RedisBloomType.bitsPerItem(layer.errorRate()));
            out.putInt(layer.probes()).putLong(layer.capacity()).put((byte) 0);
        }
        if (seeded) {
            out.putLong(filter.seed()).putDouble(filter.tightening());
        }
        return out.array();
    }

    private static BloomFilter build(Call call, Slice chunk, long maxBytes) {
        check(chunk.length() >= HEADER_BYTES);
        ByteBuffer in =
                ByteBuffer.wrap(chunk.toArray()).order(ByteOrder.LITTLE_ENDIAN).position(Long.BYTES);
        int count = in.getInt();
        long expansion = RedisBloomType.expansion(in.getInt(), Integer.toUnsignedLong(in.getInt()));
        check(count > 0 && count <= BloomPlan.MAX_LAYERS && expansion >= 0);
        boolean seeded = in.remaining() == count * LAYER_BYTES + SEED_BYTES;
        check(seeded || in.remaining() == count * LAYER_BYTES);
        List<BloomFilter.Layer> layers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            layers.add(readLayer(in));
        }
        long bytes = layers.stream()
                .mapToLong(layer -> BloomFilter.layerBytes(layer.bytes()))
                .sum();
        if (bytes > maxBytes - BloomFilter.HEADER_BYTES) {
            throw BloomPlan.TOO_LARGE;
        }
        call.reserve(bytes);
        long seed = seeded ? in.getLong() : 0;
        double tightening = seeded ? in.getDouble() : BloomType.REDIS_TIGHTENING;
        BloomFilter filter =
                new BloomFilter(seeded ? SeededBloomType.TYPE : RedisBloomType.TYPE, expansion, tightening, seed);
        layers.forEach(filter::append);
        check(!seeded || (Settings.isRatio(tightening) && followsItsPlan(filter, layers)));
        return filter;
    }

    private static BloomFilter.Layer readLayer(ByteBuffer in) {
        long bytes = in.getLong();
        long bits = in.getLong();
        long items = in.getLong();
        double errorRate = in.getDouble();
        in.position(in.position() + Double.BYTES);
        int probes = in.getInt();
        BloomFilter.Layer layer = new BloomFilter.Layer(in.getLong(), errorRate, bytes, probes, items);
        check(in.get() == 0 && RedisBloomType.isSound(layer, bits));
        return layer;
    }

    /**
     * A snapshot stores only the size of a seeded filter's first layer, and derives the others. So chunks that describe
     * other sizes are refused: the filter could be saved, but not loaded.
     */
    private static boolean followsItsPlan(BloomFilter filter, List<BloomFilter.Layer> layers) {
        BloomPlan plan = filter.firstPlan();
        for (int i = 0; i < layers.size(); i++, plan = plan.next()) {
            long items = i == layers.size() - 1 ? layers.get(i).items() : plan.capacity();
            if (plan.obstacle(i, Long.MAX_VALUE) != null || !layers.get(i).equals(plan.layer(items))) {
                return false;
            }
        }
        return true;
    }

    private static void check(boolean sound) {
        if (!sound) {
            throw BAD_DATA;
        }
    }
}
