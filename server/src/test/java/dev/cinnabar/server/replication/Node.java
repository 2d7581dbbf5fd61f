package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;

/** A server of any make, with a connection to it. */
final class Node implements AutoCloseable {
    final int port;
    final RespClient client;
    private final Runnable stop;

    Node(CinnabarServer.Builder builder) {
        var server = builder.option("loglevel", "nothing").start();
        port = server.port();
        client = new RespClient(port);
        stop = server::close;
    }

    Node(ServerProcess process) {
        port = process.port();
        client = process.connect();
        stop = process::close;
    }

    static Node ours() {
        return new Node(CinnabarServer.builder());
    }

    static Node of(String make) {
        return switch (make) {
            case "valkey" -> new Node(ServerProcess.valkey("--repl-diskless-sync-delay", "0"));
            case "redis" -> new Node(ServerProcess.redis("--repl-diskless-sync-delay", "0"));
            default -> ours();
        };
    }

    /** Valkey if it is there, and otherwise ours. */
    static Node any() {
        return Peer.VALKEY.isAvailable() ? of("valkey") : ours();
    }

    String run(String line) {
        return client.run(line);
    }

    void set(String settings) {
        assertThat(run("CONFIG SET " + settings)).isEqualTo("+OK");
    }

    String info(String field) {
        return client.call("INFO")
                .text()
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findAny()
                .orElse("");
    }

    void awaitInfo(String field, String value) {
        await(field + " is " + value, () -> info(field).equals(value));
    }

    void dial(int primaryPort) {
        assertThat(run("REPLICAOF 127.0.0.1 " + primaryPort)).isEqualTo("+OK");
    }

    void follow(Node primary) {
        dial(primary.port);
        catchUpWith(primary);
    }

    void catchUpWith(Node primary) {
        awaitInfo("master_link_status", "up");
        primary.run("PUBLISH moves the-offset");
        long offset = Long.parseLong(primary.info("master_repl_offset"));
        await(
                "offset " + offset,
                () -> info("master_replid").equals(primary.info("master_replid"))
                        && Long.parseLong(info("master_repl_offset")) >= offset);
    }

    @Override
    public void close() {
        client.close();
        stop.run();
    }
}
