package dev.cinnabar.server;

import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.sentinel.MonitoredShard;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A primary and its replicas behind three Sentinels, for tests, inside this JVM. The Sentinels answer clients and announce
 * {@code +switch-master}, but fail over only when the test asks. In production, run real Sentinels.
 *
 * <pre>{@code
 * try (var sentinel = CinnabarSentinel.start();
 *      var pool = new JedisSentinelPool(sentinel.primaryName(), sentinel.addresses())) {
 *     sentinel.failover();
 * }
 * }</pre>
 *
 * <p>Each of them is a {@link CinnabarServer}, which can be given faults, closed and restarted. Instances are safe for use
 * by several threads.
 *
 * <p>A client that asked for the primary before the failover still gets the announcement if it subscribes on that
 * connection afterwards, as a new Jedis pool may. The Sentinels answer {@code ROLE}, {@code INFO} and
 * {@code SENTINEL GET-MASTER-ADDR-BY-NAME}, {@code MASTER}, {@code MASTERS}, {@code REPLICAS}, {@code SENTINELS},
 * {@code MYID}, {@code CKQUORUM} and {@code FAILOVER}, under Redis's and Valkey's names. {@code SENTINEL MONITOR},
 * {@code SET} and the other commands for operators are unknown. The only events are {@code +switch-master} and
 * {@code +slave}.
 */
public final class CinnabarSentinel implements AutoCloseable {
    /** Redisson refuses to start with fewer than two. */
    private static final int SENTINELS = 3;

    private final TopologyServers members = new TopologyServers();
    private final CinnabarServer.Builder settings;
    private final MonitoredShard monitored;

    private CinnabarSentinel(int replicas, CinnabarServer.Builder settings) {
        this.settings = settings.copy();
        try {
            monitored = new MonitoredShard(members.startShard(settings, replicas, (engine, node) -> {}));
            for (int i = 0; i < SENTINELS; i++) {
                monitored.addSentinel(members.start(CinnabarServer.builder(), null, monitored::install));
            }
            monitored.shard().awaitReplication();
        } catch (RuntimeException e) {
            members.close();
            throw e;
        }
    }

    /** Starts a primary with one replica. */
    public static CinnabarSentinel start() {
        return start(1);
    }

    /** Starts a primary with this many replicas. On return, they are in sync. */
    public static CinnabarSentinel start(int replicas) {
        return start(replicas, CinnabarServer.builder());
    }

    /**
     * As {@link #start(int)}, with settings for the primary and the replicas. They can't share a port or a folder,
     * and the option replicaof is refused. The Sentinels have no password, and give the addresses that the servers listen on.
     */
    public static CinnabarSentinel start(int replicas, CinnabarServer.Builder settings) {
        return new CinnabarSentinel(replicas, settings);
    }

    /** Returns the name by which clients ask for the primary: {@code mymaster}. */
    public String primaryName() {
        return MonitoredShard.PRIMARY_NAME;
    }

    /** Returns each Sentinel's {@code host:port}. */
    public Set<String> addresses() {
        return monitored.sentinels().stream().map(Node::address).collect(Collectors.toUnmodifiableSet());
    }

    /** Returns the address as Lettuce and the toolkit take it: {@code redis-sentinel://host:port,...#mymaster}. */
    public String uri() {
        return monitored.sentinels().stream()
                .map(Node::address)
                .collect(Collectors.joining(",", "redis-sentinel://", "#" + primaryName()));
    }

    /** Returns the present primary. */
    public CinnabarServer primary() {
        return members.server(monitored.shard().primary());
    }

    /** Returns the present replicas. */
    public List<CinnabarServer> replicas() {
        return members.servers(monitored.shard().replicas());
    }

    /** Returns the Sentinels. */
    public List<CinnabarServer> sentinels() {
        return members.servers(monitored.sentinels());
    }

    /** Adds a replica, and returns it once it is in sync. */
    public CinnabarServer addReplica() {
        synchronized (monitored) {
            Node node = members.start(settings, monitored.shard().primary(), (engine, unused) -> {});
            monitored.addReplica(node);
            return members.server(node);
        }
    }

    /**
     * Promotes a replica, announces it, and returns it. As under a real Sentinel, clients lose their connections. A primary
     * that is up loses no write and becomes a replica. One that is closed loses what it had not passed on, and becomes a
     * replica when it is restarted.
     *
     * <p>The replica with the lowest {@code replica-priority} is chosen, but never one with 0.
     *
     * @throws IllegalStateException if no such replica is up
     */
    public CinnabarServer failover() {
        return members.server(monitored.failOver().primary());
    }

    /** Waits until the replicas have every write made so far. Closed servers are left out. */
    public void awaitReplication() {
        synchronized (monitored) {
            monitored.shard().awaitReplication();
        }
    }

    /** Closes every server. Closing again does nothing. */
    @Override
    public void close() {
        synchronized (monitored) {
            members.close();
        }
    }
}
