package dev.cinnabar.server.internal.engine;

/** What a server tells its clients that it is. Only the servers of a test topology are other than standalone. */
public enum Mode {
    STANDALONE,
    CLUSTER,
    SENTINEL
}
