package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;

/** Follows the requests of a session that carries another server's stream, and so needs their very bytes. */
public interface Relay {
    /** Called before a run of requests. If it returns false they stay unread, and {@link #end} is not called. */
    boolean begin();

    /** Whether the relay keeps this request to run it later, so that it is neither run nor queued now. */
    boolean holds(Args request);

    /** The session is about to be closed, because its next request cannot be read or run. */
    void failed(Throwable cause);

    /** The request from {@code start} to {@code end} has been run, queued or held; its reply starts at {@code replyMark}. */
    void ran(byte[] input, int start, int end, int replyMark);

    void end();
}
