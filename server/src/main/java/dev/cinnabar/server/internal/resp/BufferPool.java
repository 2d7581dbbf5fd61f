package dev.cinnabar.server.internal.resp;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Large output buffers that are not in use. The last to come back goes out first, while it is still in the CPU's cache. */
public final class BufferPool {
    private final ArrayDeque<byte[]> idle = new ArrayDeque<>();
    private int leastIdle;

    byte @Nullable [] take() {
        byte[] buffer = idle.pollLast();
        leastIdle = Math.min(leastIdle, idle.size());
        return buffer;
    }

    void give(byte[] buffer) {
        idle.addLast(buffer);
    }

    /** Drops the buffers that nobody has needed since the last call. */
    public void trim() {
        for (; leastIdle > 0; leastIdle--) {
            idle.removeFirst();
        }
        leastIdle = idle.size();
    }
}
