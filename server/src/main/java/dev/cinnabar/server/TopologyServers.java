package dev.cinnabar.server;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The servers of a test topology, each with its {@link Node}. */
final class TopologyServers {
    private final Map<Node, CinnabarServer> servers = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /** Starts a replica of {@code primary}, or with null a primary. {@code role} runs at each start of the server. */
    Node start(CinnabarServer.Builder settings, @Nullable Node primary, BiConsumer<Engine, Node> role) {
        if (closed) {
            throw new IllegalStateException("The topology is closed");
        }
        Node node = new Node(primary);
        CinnabarServer server = settings.and(node::configure).start(engine -> {
            node.attach(engine);
            role.accept(engine, node);
        });
        node.bind(server.host(), server.port(), server::runOnEngine);
        servers.put(node, server);
        return node;
    }

    Shard startShard(CinnabarServer.Builder settings, int replicas, BiConsumer<Engine, Node> role) {
        if (replicas < 0) {
            throw new IllegalArgumentException("The number of replicas can't be negative: " + replicas);
        }
        Shard shard = new Shard(start(settings, null, role));
        for (int i = 0; i < replicas; i++) {
            shard = shard.with(start(settings, shard.primary(), role));
        }
        return shard;
    }

    CinnabarServer server(Node node) {
        return requireNonNull(servers.get(node));
    }

    List<CinnabarServer> servers(List<Node> nodes) {
        return nodes.stream().map(this::server).toList();
    }

    /** Closes the replicas first, since a primary that stops waits for them. */
    void close(List<Node> nodes) {
        nodes.stream()
                .sorted(Comparator.comparing(Node::isPrimary))
                .forEach(node -> server(node).close());
    }

    void close() {
        closed = true;
        close(List.copyOf(servers.keySet()));
    }
}
