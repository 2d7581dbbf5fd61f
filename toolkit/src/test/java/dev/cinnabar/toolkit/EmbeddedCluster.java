package dev.cinnabar.toolkit;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Polling;
import dev.cinnabar.testing.ShardedTopology;
import java.util.List;

/** The server's own cluster for tests, which needs no other program. */
final class EmbeddedCluster implements ShardedTopology {
    private final CinnabarCluster cluster = CinnabarCluster.start();

    @Override
    public String uri() {
        return cluster.uri();
    }

    @Override
    public List<Integer> primaryPorts() {
        return cluster.primaries().stream().map(CinnabarServer::port).toList();
    }

    @Override
    public int replicaOf(int slot) {
        cluster.awaitReplication();
        return cluster.replicasOf(cluster.primaryOf(slot)).get(0).port();
    }

    @Override
    public void failover(int slot) {
        cluster.failover(cluster.primaryOf(slot));
    }

    @Override
    public Runnable markAsMigrating(int slot) {
        return beginMove(slot);
    }

    @Override
    public Runnable beginMigration(int slot) {
        // Keys that are not ASCII, which other tests may have left in the slot, move at the end.
        String[] keys =
                Polling.require(cluster.primaryOf(slot).port(), "CLUSTER", "GETKEYSINSLOT", slot, 100_000)
                        .texts()
                        .stream()
                        .filter(key -> key.matches("\\p{ASCII}*"))
                        .toArray(String[]::new);
        return beginMove(slot, keys);
    }

    private Runnable beginMove(int slot, String... keys) {
        List<CinnabarServer> primaries = cluster.primaries();
        CinnabarServer target = primaries.get((primaries.indexOf(cluster.primaryOf(slot)) + 1) % primaries.size());
        cluster.beginSlotMove(slot, target, keys);
        return () -> cluster.moveSlot(slot, target);
    }

    @Override
    public void close() {
        cluster.close();
    }
}
