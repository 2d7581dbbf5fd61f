package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;

/**
 * The requests of a primary's transaction whose EXEC has not come, as they were sent. They are kept in blocks, so that
 * a long transaction is never copied as a whole and can be let go piece by piece.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each block is a whole array.
final class OpenTransaction {
    private static final int BLOCK_BYTES = 64 * 1024;

    /** Each holds whole requests, up to its position. */
    private final ArrayDeque<ByteBuffer> blocks = new ArrayDeque<>();

    private final ByteBuffer first = ByteBuffer.allocate(BLOCK_BYTES);
    private long size;

    long size() {
        return size;
    }

    void add(byte[] input, int start, int end) {
        int length = end - start;
        if (blocks.isEmpty() && length <= BLOCK_BYTES) {
            blocks.add(first.clear());
        } else if (blocks.isEmpty() || blocks.getLast().remaining() < length) {
            // A long request gets a block of its own, so that little of a block stays unused.
            int capacity = length > BLOCK_BYTES / 8 ? length : BLOCK_BYTES;
            blocks.add(ByteBuffer.wrap(Heap.allocate(capacity)));
        }
        blocks.getLast().put(input, start, length);
        size += length;
    }

    /** Passes each request after the MULTI to {@code action}. */
    void forEachCommand(Consumer<Args> action) {
        RequestParser parser = new RequestParser();
        Args args = new Args();
        for (ByteBuffer block : blocks) {
            for (int at = 0; at < block.position(); ) {
                at = parser.parse(block.array(), at, block.position(), args);
                if (args.count() > 0 && !args.is(0, "multi")) {
                    action.accept(args);
                }
            }
        }
    }

    void moveTo(History history) {
        for (ByteBuffer block = blocks.poll(); block != null; block = blocks.poll()) {
            history.append(block.array(), 0, block.position());
        }
        size = 0;
    }

    void clear() {
        blocks.clear();
        size = 0;
    }
}
