package dev.cinnabar.junit;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import org.jspecify.annotations.Nullable;

/** The server, cluster and Sentinels of one test or test class. Each starts when it is first asked for. */
final class TestServers {
    private final CinnabarServer.Builder settings;
    private final ManualClock clock;
    private @Nullable CinnabarServer server;
    private @Nullable CinnabarCluster cluster;
    private @Nullable CinnabarSentinel sentinel;

    TestServers(CinnabarServer.Builder settings, ManualClock clock) {
        this.settings = settings;
        this.clock = clock;
    }

    ManualClock clock() {
        return clock;
    }

    synchronized CinnabarServer server() {
        if (server == null) {
            server = settings.start();
        }
        return server;
    }

    synchronized CinnabarCluster cluster() {
        if (cluster == null) {
            cluster = CinnabarCluster.start(3, 1, settings);
        }
        return cluster;
    }

    synchronized CinnabarSentinel sentinel() {
        if (sentinel == null) {
            sentinel = CinnabarSentinel.start(1, settings);
        }
        return sentinel;
    }

    synchronized void clearFaults() {
        if (server != null) {
            server.clearFaults();
        }
        if (cluster != null) {
            cluster.nodes().forEach(CinnabarServer::clearFaults);
        }
        if (sentinel != null) {
            sentinel.primary().clearFaults();
            sentinel.replicas().forEach(CinnabarServer::clearFaults);
            sentinel.sentinels().forEach(CinnabarServer::clearFaults);
        }
    }

    synchronized void close() {
        if (server != null) {
            server.close();
        }
        if (cluster != null) {
            cluster.close();
        }
        if (sentinel != null) {
            sentinel.close();
        }
    }
}
