package dev.cinnabar.toolkit.internal.transport;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A stream of bytes to one server. Only {@link #awaitReadable} waits, and no interrupt closes it. One thread may read
 * while another writes, and any may close.
 */
public interface Transport {
    /** Reads what has arrived, which may be nothing. The end of the stream is an exception. */
    void read(ByteBuffer into) throws IOException;

    /** Whether another read may give bytes that no event will announce. */
    boolean hasBufferedInput();

    /** Returns whether everything has left. If not, call it again with the same buffer once it is writable. */
    boolean write(ByteBuffer bytes) throws IOException;

    /** Waits for bytes, the end of the stream, an interrupt or the time limit. It may return early. */
    void awaitReadable(long nanos) throws IOException;

    /** Whether bytes are known to have come. It may look for them for so long, without sleeping. */
    boolean poll(long nanos) throws IOException;

    /** Names what the event loop runs on the events that {@link #watch} asks for. */
    void attach(EventLoop loop, Runnable onReady) throws IOException;

    /** Chooses the events. Only the event loop's thread calls this. */
    void watch(boolean reads, boolean writes);

    /** Whether a write runs the commands on the calling thread, and waiting holds no carrier of virtual threads. */
    default boolean isInProcess() {
        return false;
    }

    /** Closes at once, and discards what has not left. */
    void close();
}
