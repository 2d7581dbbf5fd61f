package dev.cinnabar.toolkit.internal.connection;

import io.lettuce.core.RedisURI;

/** One server. Each of its connections opens on first use. */
public final class Node {
    public final Connection main;

    /** WAIT blocks its connection, so confirmed writes have their own. */
    final Connection confirming;

    final Connection replicaReads;

    Node(Router router, RedisURI uri) {
        main = new Connection(router, uri, false);
        confirming = new Connection(router, uri, false);
        replicaReads = new Connection(router, uri, true);
    }

    boolean isActive() {
        return main.isActive() || confirming.isActive() || replicaReads.isActive();
    }

    @Override
    public String toString() {
        return main.toString();
    }
}
