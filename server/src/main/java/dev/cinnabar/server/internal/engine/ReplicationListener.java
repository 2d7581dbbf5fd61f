package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;

/** Watches the session that carries a primary's replication stream, and gets the exact bytes of each request. */
public interface ReplicationListener {
    /** Called before a run of requests. If it returns false they stay unread, and {@link #end} is not called. */
    boolean begin();

    /** Whether the listener keeps this request to run it later, so that it is neither run nor queued now. */
    boolean holds(Args request);

    /** The session is about to be closed, because its next request cannot be read or run. */
    void failed(Throwable cause);

    /** The request from {@code start} to {@code end} has been run, queued or held; its reply starts at {@code replyMark}. */
    void ran(byte[] input, int start, int end, int replyMark);

    void end();
}
