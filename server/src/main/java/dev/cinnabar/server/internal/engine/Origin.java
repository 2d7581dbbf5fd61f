package dev.cinnabar.server.internal.engine;

/** Where a session's requests come from. Only {@link #SERVER} is exempt from checks: see {@link Session#isTrusted}. */
public enum Origin {
    /** A TCP or Unix socket. */
    NETWORK,
    /** A client in the server's own JVM. */
    IN_PROCESS,
    /** The server itself, such as when it replays its log. */
    SERVER
}
