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

    /** Whether the client is on this machine. */
    default boolean isLocal() {
        return true;
    }

    /** The bytes that were received but not yet executed. */
    default int pendingInputBytes() {
        return 0;
    }

    /** Forgets the bytes that were received but not yet executed, for a session that is closing. */
    default void dropInput() {}

    /** There is output to send, or the session wants to close. Acted on at the end of this turn of the loop. */
    default void needsFlush() {}

    /** Stops sending output, or takes back one such stop. */
    default void holdOutput(boolean hold) {}

    /** Has {@code refill} add to the session's output whenever all of it has been sent. */
    default void feedFrom(Runnable refill) {}

    /** The session can take requests again. */
    default void resume() {}
}
