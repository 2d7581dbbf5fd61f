package dev.cinnabar.toolkit;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.ClusterTopology;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.ReplicatedTopology;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.SentinelTopology;
import dev.cinnabar.testing.ShardedTopology;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.internal.key.Key;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/**
 * The server arrangements that the suite runs on. Each starts on first use and is shared by all test classes, so a test
 * keeps to its own key prefix and undoes any CONFIG SET. A test that kills servers starts its own.
 *
 * <p>All test classes share the servers, so a test keeps to a prefix from {@code Deployment.newPrefix()}.
 * {@code SENTINEL} has the policy {@code volatile-lru}. What a test uses for each need:
 *
 * <ul>
 *   <li>One instance: {@code deployment.connect()}
 *   <li>Instances that share state: {@code deployment.builder(prefix).connect()}
 *   <li>Network faults: {@code deployment.builder(prefix, proxy)} with a {@code FaultProxy}
 *   <li>Short deadlines: {@code Deployment.connectImpatient}
 *   <li>A failover: {@code deployment.replicated().failover(slot)}, under {@code @OnReplicatedDeployments}
 *   <li>A slot migration: {@code deployment.sharded().migrateSlot(slot)} or {@code beginMigration(slot)}, under
 *       {@code @OnClusters}
 *   <li>To wait for a condition: {@code Deployment.eventually()}
 * </ul>
 */
public enum Deployment {
    EMBEDDED(Deployment::embedded),
    /** An embedded server without a socket. Through a proxy it is the same as {@link #EMBEDDED}. */
    IN_PROCESS(() -> new StandaloneTopology(InProcess.SERVER.port(), InProcess.SERVER::close)),
    EMBEDDED_SENTINEL(EmbeddedSentinel::new),
    EMBEDDED_CLUSTER(EmbeddedCluster::new),
    VALKEY(StandaloneTopology::valkey),
    /** It has the usual policy of hosted services, so the recipes store their deadlines in place of TTLs. */
    SENTINEL(() -> new SentinelTopology("volatile-lru")),
    CLUSTER(ClusterTopology::new);

    /** Generous, for loaded machines. A test of deadlines sets its own. */
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Map<Deployment, Topology> RUNNING = new HashMap<>();

    @SuppressWarnings("ImmutableEnumChecker") // The suppliers hold no state.
    private final Supplier<Topology> starter;

    Deployment(Supplier<Topology> starter) {
        this.starter = starter;
    }

    public Topology topology() {
        synchronized (RUNNING) {
            return RUNNING.computeIfAbsent(this, unused -> {
                Topology topology = starter.get();
                Runtime.getRuntime().addShutdownHook(new Thread(topology::close));
                return topology;
            });
        }
    }

    /** Starts the server on first use. */
    private static final class InProcess {
        static final CinnabarServer SERVER = CinnabarServer.start();
    }

    private static Topology embedded() {
        CinnabarServer server = CinnabarServer.start();
        return new StandaloneTopology(server.port(), server::close);
    }

    /** Whether tests are to use it: those on real servers are left out where Valkey is missing. */
    public boolean isAvailable() {
        return !Set.of(VALKEY, SENTINEL, CLUSTER).contains(this) || Peer.VALKEY.isAvailable();
    }

    /** Those for a long test: not the embedded Sentinels and cluster, and in a short round only one embedded server. */
    static Stream<Deployment> forLongTests() {
        return Stream.concat(
                        Rounds.of(Stream.of(EMBEDDED), Stream.of(EMBEDDED, IN_PROCESS)),
                        Stream.of(VALKEY, SENTINEL, CLUSTER))
                .filter(Deployment::isAvailable);
    }

    /** One server over TCP, for a test that runs once: Valkey if it is there. */
    public static Deployment anyServer() {
        return VALKEY.isAvailable() ? VALKEY : EMBEDDED;
    }

    /** The same, started anew, for a test that changes its settings or closes it. */
    public static Topology newServer() {
        return VALKEY.isAvailable() ? StandaloneTopology.valkey() : embedded();
    }

    public ReplicatedTopology replicated() {
        return (ReplicatedTopology) topology();
    }

    public ShardedTopology sharded() {
        return (ShardedTopology) topology();
    }

    public static ClusterTopology cluster() {
        return (ClusterTopology) CLUSTER.topology();
    }

    /** A prefix that no other test has. Instances that should share state get the same one. */
    public static String newPrefix() {
        return "t" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ":";
    }

    /** The keys under a prefix, but for the one that marks it for good as storing its deadlines. */
    public List<String> keys(String prefix) {
        return topology().keys(prefix + "*").stream()
                .filter(key -> !key.equals(prefix + "deadlines:{stored}"))
                .toList();
    }

    /** What {@link #millisLeft} says of each key that a recipe has under a prefix. */
    public List<Long> millisLeftOfEach(Cinnabar cinnabar, String prefix) {
        return keys(prefix).stream()
                .filter(key -> !key.startsWith(prefix + "deadlines:"))
                .map(key -> millisLeft(cinnabar, Key.raw(key)))
                .toList();
    }

    /** As PTTL, also for a key whose deadline is stored. */
    public static long millisLeft(Cinnabar cinnabar, Key key) {
        return cinnabar.internal()
                .refusingEviction("tests", true)
                .call("PTTL", key)
                .asLong();
    }

    /** One instance with keys of its own. */
    public Cinnabar connect() {
        return builder(newPrefix()).connect();
    }

    public CinnabarBuilder builder(String prefix) {
        CinnabarBuilder builder = patient(Cinnabar.builder(topology().uri())).keyPrefix(prefix);
        return this == IN_PROCESS ? builder.inProcess(InProcess.SERVER::openChannel) : builder;
    }

    /** An instance whose connections, to every node and Sentinel, all go through the proxy. */
    public CinnabarBuilder builder(String prefix, FaultProxy proxy) {
        return through(proxy, topology().uri()).keyPrefix(prefix);
    }

    public static CinnabarBuilder through(FaultProxy proxy, String uri) {
        ClientResources resources = DefaultClientResources.builder()
                .socketAddressResolver(new SocketAddressResolver() {
                    @Override
                    public SocketAddress resolve(RedisURI node) {
                        return new InetSocketAddress(InetAddress.getLoopbackAddress(), proxy.portFor(node.getPort()));
                    }
                })
                .build();
        // The client is only a template, so it need not stay open.
        try (RedisClient template = RedisClient.create(resources, uri)) {
            return patient(Cinnabar.builder(template));
        } finally {
            resources.shutdown(0, 0, SECONDS).awaitUninterruptibly();
        }
    }

    public static CinnabarBuilder patient(CinnabarBuilder builder) {
        return builder.timeout(PATIENCE).connectTimeout(PATIENCE).heartbeat(Duration.ofMillis(200));
    }

    /** Connects with a short timeout, which a busy machine may miss, and waits until the instance is up. */
    public static Cinnabar connectImpatient(CinnabarBuilder builder, Duration timeout) {
        Cinnabar cinnabar = builder.timeout(timeout)
                .connectTimeout(Duration.ofSeconds(1))
                .startWhileDown(true)
                .connect();
        awaitUp(cinnabar);
        return cinnabar;
    }

    public static void awaitUp(Cinnabar cinnabar) {
        eventually().until(() -> cinnabar.health().status() == Health.Status.UP);
    }

    /** A quick poll with a generous bound, which tries again while Redis is unavailable. */
    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .ignoreExceptionsInstanceOf(UnavailableException.class);
    }
}
