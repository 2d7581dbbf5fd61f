package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Prefetcher;
import dev.cinnabar.server.internal.engine.RequestRunner;
import java.nio.ByteBuffer;

/**
 * The buffers that a thread uses during its turn at the engine. All connections share them, so an idle one takes almost
 * no memory.
 */
public final class Turn {
    static final int TRANSFER_BYTES = 128 * 1024;
    /** The start of a request that is no longer than this is moved in front of the next read. */
    static final int CARRIED_BYTES = 16 * 1024;

    private static final int CROWD = 3;

    final ByteBuffer transfer = ByteBuffer.allocateDirect(TRANSFER_BYTES);
    final byte[] input = new byte[CARRIED_BYTES + TRANSFER_BYTES];
    final RequestRunner runner;
    /** For the clients that do not pipeline: when several have a request, all are prefetched before any runs. */
    final Prefetcher prefetcher;

    boolean usedOtherBuffers;
    /** The connections that have input in this turn. */
    int readyConnections;

    Turn(Engine engine) {
        runner = new RequestRunner(engine);
        prefetcher = new Prefetcher(engine);
    }

    /** Whether enough connections are ready for their cache misses to overlap. */
    boolean isCrowded() {
        return readyConnections >= CROWD;
    }

    void releaseBuffers() {
        if (usedOtherBuffers) {
            usedOtherBuffers = false;
            runner.release();
        }
    }
}
