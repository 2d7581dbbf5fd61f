package dev.cinnabar.server.internal.base.config;

/** Where a replica keeps a snapshot until all of it has come: in a file if DISABLED, otherwise in memory. */
public enum DisklessLoad {
    DISABLED,
    ON_EMPTY_DB,
    SWAPDB,
    FLUSH_BEFORE_LOAD
}
