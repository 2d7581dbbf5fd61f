package dev.cinnabar.server;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.topology.cluster.Cluster;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A cluster for tests, inside this JVM. Clients see a Redis Cluster, but it changes only when the test calls these
 * methods: nothing fails over by itself. In production, run real Valkey or Redis.
 *
 * <pre>{@code
 * try (var cluster = CinnabarCluster.start();
 *      var client = RedisClusterClient.create(cluster.uri())) {
 *     cluster.failover(cluster.primaryOf("cart:7"));
 * }
 * }</pre>
 *
 * <p>Each node is a {@link CinnabarServer}, which can be given faults, closed and restarted. A method throws {@link
 * IllegalArgumentException} for a slot out of range or a server that is not the node that it asks for, and {@link
 * IllegalStateException} if a node that it needs is closed. Instances are safe for use by several threads.
 *
 * <p>Clients see what they see in cluster mode:
 *
 * <ul>
 *   <li>16,384 slots, hash tags, {@code MOVED}, {@code ASK} and {@code ASKING}, {@code TRYAGAIN}, {@code CROSSSLOT},
 *       and reads from replicas after {@code READONLY}.
 *   <li>Transactions, scripts and {@code SORT} patterns keep to one slot or node by Valkey's rules. {@code SWAPDB} and
 *       {@code REPLICAOF} are refused. There is one database unless {@code cluster-databases} says more.
 *   <li>{@code PUBLISH} reaches every node, and {@code SPUBLISH} the slot's shard. When a node loses a slot, blocked
 *       clients get {@code MOVED} and shard subscribers {@code sunsubscribe}.
 *   <li>{@code CLUSTER SLOTS}, {@code SHARDS}, {@code NODES}, {@code REPLICAS}, {@code INFO}, {@code MYID},
 *       {@code MYSHARDID}, {@code KEYSLOT}, {@code COUNTKEYSINSLOT} and {@code GETKEYSINSLOT}.
 * </ul>
 *
 * <p>On any other server, {@code CLUSTER} and {@code ASKING} answer
 * {@code ERR This instance has cluster support disabled}.
 *
 * <p>It differs from a real cluster in these ways:
 *
 * <ul>
 *   <li>All nodes learn of a change at once, and a closed node is reported as failed at once.
 *   <li>While a primary is closed the others serve their slots, as with {@code cluster-require-full-coverage no}. Of
 *       the {@code cluster-*} settings only {@code cluster-databases} has an effect. Those that would change what clients
 *       see, such as {@code cluster-announce-ip}, are refused, and so are {@code replicaof} and {@code databases}.
 *   <li>Commands that change a cluster ({@code CLUSTER MEET}, {@code SETSLOT}, {@code FAILOVER} and so on) are refused,
 *       so {@code valkey-cli --cluster} can check it but not reshard it.
 *   <li>There is no index of keys by slot: a move, {@code COUNTKEYSINSLOT} and {@code GETKEYSINSLOT} go through all of
 *       a node's keys.
 *   <li>Nodes can't share a fixed port or a folder, so they keep their data in memory, and they announce their plain
 *       TCP ports.
 * </ul>
 */
public final class CinnabarCluster implements AutoCloseable {
    private final Cluster cluster = new Cluster();
    private final TopologyServers members = new TopologyServers();
    private final CinnabarServer.Builder settings;

    private CinnabarCluster(CinnabarServer.Builder settings) {
        this.settings = settings.copy();
    }

    /** Starts three primaries with a replica each. */
    public static CinnabarCluster start() {
        return start(3, 1);
    }

    /** Starts primaries that share the 16,384 slots evenly. On return, the replicas are in sync. */
    public static CinnabarCluster start(int primaries, int replicasEach) {
        return start(primaries, replicasEach, CinnabarServer.builder());
    }

    /** As {@link #start(int, int)}, with settings for every node. They can't share a port or a folder. */
    public static CinnabarCluster start(int primaries, int replicasEach, CinnabarServer.Builder settings) {
        if (primaries < 1) {
            throw new IllegalArgumentException("A cluster needs at least one primary, not " + primaries);
        }
        CinnabarCluster started = new CinnabarCluster(settings);
        try {
            started.cluster.form(IntStream.range(0, primaries)
                    .mapToObj(unused ->
                            started.members.startShard(started.settings, replicasEach, started.cluster::install))
                    .toList());
            return started;
        } catch (RuntimeException e) {
            started.close();
            throw e;
        }
    }

    /** Returns the slot of a key, from 0 to 16,383. */
    public static int slotOf(String key) {
        return HashSlots.of(Bytes.of(key));
    }

    /** Returns the address of a node that is up, as {@code redis://host:port}. Clients learn the others from it. */
    public String uri() {
        List<Node> nodes = cluster.map().nodes();
        return members.server(nodes.stream().filter(Node::isUp).findFirst().orElse(nodes.get(0)))
                .uri();
    }

    /** Returns all nodes, each primary before its replicas. */
    public List<CinnabarServer> nodes() {
        return members.servers(cluster.map().nodes());
    }

    /** Returns the primaries. A promoted replica takes its predecessor's place in the list. */
    public List<CinnabarServer> primaries() {
        return members.servers(
                cluster.map().shards().stream().map(Shard::primary).toList());
    }

    /** Returns the replicas of a primary. */
    public List<CinnabarServer> replicasOf(CinnabarServer primary) {
        return members.servers(shardLedBy(primary).replicas());
    }

    /** Returns the primary that owns the key's slot. */
    public CinnabarServer primaryOf(String key) {
        return primaryOf(slotOf(key));
    }

    /** Returns the primary that owns the slot. */
    public CinnabarServer primaryOf(int slot) {
        return members.server(cluster.map().owner(checked(slot)).primary());
    }

    /** Adds a primary without slots, and returns it. */
    public synchronized CinnabarServer addPrimary() {
        Node node = members.start(settings, null, cluster::install);
        cluster.addPrimary(node);
        return members.server(node);
    }

    /** Adds a replica, and returns it once it is in sync. */
    public synchronized CinnabarServer addReplica(CinnabarServer primary) {
        Shard shard = shardLedBy(primary);
        Node node = members.start(settings, shard.primary(), cluster::install);
        cluster.addReplica(shard, node);
        return members.server(node);
    }

    /** Removes a node and closes it. A primary first gives its slots to the others, and its replicas go with it. */
    public synchronized void remove(CinnabarServer node) {
        Node leaving = cluster.map().nodes().stream()
                .filter(candidate -> members.server(candidate).equals(node))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(node.uri() + " is not a node of this cluster"));
        Shard shard = requireNonNull(cluster.map().shardOf(leaving));
        if (shard.primary().equals(leaving)) {
            cluster.remove(shard);
            members.close(shard.nodes());
        } else {
            cluster.removeReplica(shard, leaving);
            node.close();
        }
    }

    /** Moves a slot with its keys to a primary, or finishes what {@link #beginSlotMove} began. Clients get MOVED. */
    public void moveSlot(int slot, CinnabarServer target) {
        moveSlots(slot, slot, target);
    }

    /** As {@link #moveSlot}, for the slots from {@code first} to {@code last}, both included. */
    public synchronized void moveSlots(int first, int last, CinnabarServer target) {
        if (checked(first) > checked(last)) {
            throw new IllegalArgumentException("The first slot, " + first + ", is after the last, " + last);
        }
        BitSet slots = new BitSet();
        slots.set(first, last + 1);
        cluster.move(slots, shardLedBy(target));
    }

    /**
     * Starts to move a slot, and stops when the given keys have moved. Until {@link #moveSlot} finishes the move, clients
     * get ASK for those and for new keys, and TRYAGAIN for a request with keys on both sides. Call it again to move more.
     */
    public synchronized void beginSlotMove(int slot, CinnabarServer target, String... keys) {
        for (String key : keys) {
            if (slotOf(key) != slot) {
                throw new IllegalArgumentException("'" + key + "' is in slot " + slotOf(key) + ", not " + slot);
            }
        }
        Set<Bytes> moved = Stream.of(keys).map(Bytes::of).collect(Collectors.toSet());
        cluster.beginMove(checked(slot), shardLedBy(target), moved);
    }

    /**
     * Promotes a replica of the primary, and returns it. A primary that is up loses no write and becomes a replica. One
     * that is closed loses what it had not passed on, and becomes a replica when it is restarted.
     */
    public synchronized CinnabarServer failover(CinnabarServer primary) {
        return members.server(cluster.failOver(shardLedBy(primary)).primary());
    }

    /** Waits until the replicas have every write made so far. Closed nodes are left out. */
    public synchronized void awaitReplication() {
        cluster.map().shards().forEach(Shard::awaitReplication);
    }

    /** Closes every node. Closing again does nothing. */
    @Override
    public synchronized void close() {
        members.close();
    }

    private Shard shardLedBy(CinnabarServer primary) {
        return cluster.map().shards().stream()
                .filter(shard -> members.server(shard.primary()).equals(primary))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(primary.uri() + " is not a primary of this cluster"));
    }

    private static int checked(int slot) {
        if (slot < 0 || slot >= HashSlots.COUNT) {
            throw new IllegalArgumentException("A slot is from 0 to 16383, not " + slot);
        }
        return slot;
    }
}
