package dev.cinnabar.toolkit;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Topology;
import java.util.List;
import java.util.function.Supplier;

/** One of the server's topologies for tests, which need no other program. */
record EmbeddedTopology(String uri, Supplier<List<CinnabarServer>> primaries, Runnable stop) implements Topology {
    static Topology cluster() {
        CinnabarCluster cluster = CinnabarCluster.start();
        return new EmbeddedTopology(cluster.uri(), cluster::primaries, cluster::close);
    }

    static Topology sentinel() {
        CinnabarSentinel sentinel = CinnabarSentinel.start();
        return new EmbeddedTopology(sentinel.uri(), () -> List.of(sentinel.primary()), sentinel::close);
    }

    @Override
    public List<Integer> primaryPorts() {
        return primaries.get().stream().map(CinnabarServer::port).toList();
    }

    @Override
    public void close() {
        stop.run();
    }
}
