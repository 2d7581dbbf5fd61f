package dev.cinnabar.server.internal.engine;

/** What a client can make the server keep for it, beside its buffers. See {@link Session#hold}. */
public enum ClientMemory {
    QUEUE,
    WATCHES,
    WAIT,
    SUBSCRIPTIONS,
    PREFIXES;

    /** The memory of a key, channel or prefix in the maps that lead to and from a session, without its bytes. */
    public static final int NAME_BYTES = 400;
}
