package dev.cinnabar.server.internal.engine;

/**
 * How far a server has got in its replication history.
 *
 * @param linked whether it is a replica whose link to its primary is up
 * @param priority its {@code replica-priority}
 * @param announced its {@code replica-announced}
 */
public record ReplicationStatus(String historyId, long offset, boolean linked, int priority, boolean announced) {
    /** Of a server that has not started. */
    public static final ReplicationStatus NONE = new ReplicationStatus("", 0, false, 0, false);
}
