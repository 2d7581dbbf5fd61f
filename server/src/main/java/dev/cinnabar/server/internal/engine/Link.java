package dev.cinnabar.server.internal.engine;

/** What the engine may ask of a session's connection. */
public interface Link {
    /** The link of a session that has no connection, such as a script's. */
    Link NONE = new Link() {};

    /** The client's address, as {@code host:port}. */
    default String remoteAddress() {
        return "";
    }

    default String localAddress() {
        return "";
    }

    default boolean isUnixSocket() {
        return false;
    }

    /** Whether the client is on this machine. */
    default boolean isLocal() {
        return true;
    }

    /** The bytes that were received but not yet executed. */
    default int pendingInputBytes() {
        return 0;
    }

    /** The memory of output that has left the session, but is still waiting for the socket. */
    default int bufferedOutputBytes() {
        return 0;
    }

    /** Forgets unexecuted requests and unsent shared messages, for a session whose output has been abandoned. */
    default void dropBuffers() {}

    /** There is output to send, or the session wants to close. Acted on at the end of this turn of the loop. */
    default void needsFlush() {}

    /** Holds output back, or releases one hold. Output is sent while no hold is left. */
    default void holdOutput(boolean hold) {}

    /** Has {@code refill} add to the session's output whenever all of it has been sent. */
    default void feedFrom(Runnable refill) {}

    /** The session can take requests again. */
    default void resume() {}

    /** Whether the link can {@link #sendShared}. */
    default boolean sharesMessages() {
        return false;
    }

    /** Sends a message's bytes at {@code mark} in the output, without copying them into it. Marks must not go back. */
    default void sendShared(SharedBytes message, int mark) {
        throw new UnsupportedOperationException();
    }

    /** The {@link SharedBytes#countedBytes} of the messages that are still to be sent. */
    default long sharedBytes() {
        return 0;
    }
}
