package dev.cinnabar.server.internal.base.resp;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Large buffers that are not in use. The last to come back goes out first, while it is still in the CPU's cache. */
public final class BufferPool {
    private static final int MAX_BYTES = 4 << 20;

    private final ArrayDeque<byte[]> idle = new ArrayDeque<>();
    private int leastIdle;

    /** A buffer of at least {@code bytes}, or null. One that proves too small is dropped, so the rest grow to fit. */
    public byte @Nullable [] take(long bytes) {
        byte[] buffer = idle.pollLast();
        leastIdle = Math.min(leastIdle, idle.size());
        return buffer == null || buffer.length < bytes ? null : buffer;
    }

    public void give(byte[] buffer) {
        if (buffer.length <= MAX_BYTES) {
            idle.addLast(buffer);
        }
    }

    /** Drops the buffers that nobody has needed since the last call. */
    public void trim() {
        for (; leastIdle > 0; leastIdle--) {
            idle.removeFirst();
        }
        leastIdle = idle.size();
    }
}
