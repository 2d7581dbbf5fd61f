package dev.cinnabar.toolkit;

import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.testing.ReplicatedTopology;
import java.util.List;

/** The server's own Sentinels for tests, which need no other program. */
final class EmbeddedSentinel implements ReplicatedTopology {
    private final CinnabarSentinel sentinel = CinnabarSentinel.start();

    @Override
    public String uri() {
        return sentinel.uri();
    }

    @Override
    public List<Integer> primaryPorts() {
        return List.of(sentinel.primary().port());
    }

    @Override
    public int replicaOf(int slot) {
        sentinel.awaitReplication();
        return sentinel.replicas().get(0).port();
    }

    @Override
    public void failover(int slot) {
        sentinel.failover();
    }

    @Override
    public void close() {
        sentinel.close();
    }
}
