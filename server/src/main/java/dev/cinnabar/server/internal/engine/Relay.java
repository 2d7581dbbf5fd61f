package dev.cinnabar.server.internal.engine;

/** Follows the requests of a session that carries another server's stream, and so needs their very bytes. */
public interface Relay {
    /** Called before a run of requests. If it returns false they stay unread, and {@link #end} is not called. */
    boolean begin();

    /** The request from {@code start} to {@code end} has been run or queued; its reply starts at {@code replyMark}. */
    void ran(byte[] input, int start, int end, int replyMark);

    void end();
}
