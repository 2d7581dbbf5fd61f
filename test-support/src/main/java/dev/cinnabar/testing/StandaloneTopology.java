package dev.cinnabar.testing;

import java.util.List;

/** One server. */
public final class StandaloneTopology implements Topology {
    private final int port;
    private final Runnable stop;

    /** Wraps a server that already runs, such as an embedded one. */
    public StandaloneTopology(int port, Runnable stop) {
        this.port = port;
        this.stop = stop;
    }

    public static StandaloneTopology valkey(String... options) {
        return of(ServerProcess.valkey(options));
    }

    /** See {@link ServerProcess#any}. */
    public static StandaloneTopology any(String... options) {
        return of(ServerProcess.any(options));
    }

    private static StandaloneTopology of(ServerProcess server) {
        return new StandaloneTopology(server.port(), server::close);
    }

    @Override
    public String uri() {
        return "redis://127.0.0.1:" + port;
    }

    @Override
    public List<Integer> primaryPorts() {
        return List.of(port);
    }

    @Override
    public void close() {
        stop.run();
    }
}
