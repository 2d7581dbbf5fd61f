package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Lookahead;
import dev.cinnabar.server.internal.engine.RequestRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** What one turn of the loop works with. All connections share these buffers, so an idle one holds next to nothing. */
public final class Turn {
    static final int TRANSFER_BYTES = 128 * 1024;
    /** The start of a request that is no longer than this is moved in front of the next read. */
    static final int CARRIED_BYTES = 16 * 1024;

    private static final int CROWD = 3;

    final ByteBuffer transfer = ByteBuffer.allocateDirect(TRANSFER_BYTES);
    final byte[] input = new byte[CARRIED_BYTES + TRANSFER_BYTES];
    final RequestRunner runner;
    final Lookahead lookahead;
    boolean usedOtherBuffers;
    long wokeAt;

    private final List<SelectionKey> ready = new ArrayList<>();
    private final Consumer<SelectionKey> collector = ready::add;

    Turn(Engine engine) {
        runner = new RequestRunner(engine);
        lookahead = new Lookahead(engine);
    }

    /** Keys are handled after the selection has ended, because a handler may poll again. */
    void poll(Selector selector, long timeoutNanos) {
        ready.clear();
        try {
            if (timeoutNanos <= 0) {
                selector.selectNow(collector);
            } else {
                selector.select(collector, TimeUnit.NANOSECONDS.toMillis(timeoutNanos + 999_999));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        wokeAt = System.nanoTime();
        for (int i = 0; i < ready.size(); i++) {
            SelectionKey key = ready.get(i);
            if (key.isValid()) {
                ((EventLoop.Ready) key.attachment()).onReady(key, this);
            }
        }
        lookahead.prefetch();
    }

    /** Whether enough connections are ready for their cache misses to overlap. */
    boolean isCrowded() {
        return ready.size() >= CROWD;
    }

    void releaseBuffers() {
        if (usedOtherBuffers) {
            usedOtherBuffers = false;
            runner.release();
        }
    }
}
