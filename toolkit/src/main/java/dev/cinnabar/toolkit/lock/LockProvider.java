package dev.cinnabar.toolkit.lock;

/** A client, as a {@linkplain Locks#quorumLock quorum lock} sees it. Every {@code Cinnabar} is one; do not implement it. */
public interface LockProvider {
    /** The locks on this client's servers. */
    Locks locks();
}
