package dev.cinnabar.server.internal.topology.sentinel;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** The primary and replicas that a group of Sentinels monitors, and the changes to them. */
public final class MonitoredShard {
    public static final String PRIMARY_NAME = "mymaster";
    private static final String SWITCH_EVENT = "+switch-master";

    private final List<Node> sentinels = new CopyOnWriteArrayList<>();
    private volatile Shard shard;
    private final AtomicLong epoch = new AtomicLong();

    public MonitoredShard(Shard shard) {
        this.shard = shard;
    }

    public Shard shard() {
        return shard;
    }

    public List<Node> sentinels() {
        return List.copyOf(sentinels);
    }

    long epoch() {
        return epoch.get();
    }

    /** Makes a server a Sentinel, before its features are installed. */
    public void install(Engine engine, Node node) {
        new SentinelCommands(this, node).install(engine);
    }

    public void addSentinel(Node node) {
        sentinels.add(node);
    }

    public synchronized void addReplica(Node node) {
        Shard grown = shard.with(node);
        grown.awaitReplication();
        shard = grown;
        announceReplica(node);
    }

    /** Like a real Sentinel, it closes the clients' connections to each server whose role or primary changes. */
    public synchronized Shard failOver() {
        Node demoted = shard.primary();
        return shard.failOver(Node::priority, after -> {
            disconnectClients(after.primary());
            shard = after;
            epoch.incrementAndGet();
            announce(SWITCH_EVENT, switchWords(demoted, after.primary()));
            for (Node replica : after.replicas()) {
                disconnectClients(replica);
                announceReplica(replica);
            }
        });
    }

    /** Announces on one Sentinel, and on its thread, that {@code known} is no longer the primary, if that is so. */
    void announceSwitchSince(Node known, Engine sentinel) {
        Node primary = shard.primary();
        if (!primary.equals(known)) {
            sentinel.pubSub().publish(Bytes.of(SWITCH_EVENT), Bytes.of(switchWords(known, primary)));
        }
    }

    private static String switchWords(Node from, Node to) {
        return PRIMARY_NAME + " " + words(from) + " " + words(to);
    }

    private static void disconnectClients(Node node) {
        node.runIfUp(engine -> engine.sessions().all().stream()
                .filter(session -> session.kind() == Session.Kind.NORMAL || session.kind() == Session.Kind.PUBSUB)
                .forEach(engine.sessions()::close));
    }

    private void announceReplica(Node node) {
        announce(
                "+slave",
                "slave " + node.address() + " " + words(node) + " @ " + PRIMARY_NAME + " " + words(shard.primary()));
    }

    private void announce(String event, String message) {
        for (Node sentinel : sentinels) {
            sentinel.runIfUp(engine -> engine.pubSub().publish(Bytes.of(event), Bytes.of(message)));
        }
    }

    private static String words(Node node) {
        return node.host() + " " + node.port();
    }
}
