package dev.cinnabar.toolkit.internal.connection;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.SlotKeys;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.Script;
import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps the router's layout current, on a thread of its own: regularly, and at once on any sign of change. */
final class Discovery {
    private static final long MIN_PAUSE_MILLIS = 50;
    private static final int PROBED_SLOTS = 16;
    private static final int HEARTBEATS_PER_CLUSTER_REFRESH = 5;

    private final Router router;
    private final Settings settings;
    private final List<Connection> sentinels;
    private final Semaphore wakeUp = new Semaphore(0);
    private final Thread thread = Threads.named("discovery").newThread(this::run);
    private volatile @Nullable RuntimeException failure;

    Discovery(Router router, Settings settings, Connector connector) {
        this.router = router;
        this.settings = settings;
        sentinels = settings.uris().get(0).getSentinels().stream()
                .map(uri -> new Connection(router, connector.sentinel(uri), false))
                .toList();
    }

    /** Finds the servers and connects to the primaries, or throws; then carries on in the background. */
    void start() {
        try {
            refresh();
            List<Call> greetings = router.slotMap().primaries.stream()
                    .map(node -> node.main.ask(Request.of("PING")))
                    .toList();
            // A Cluster with a shard down is still of use.
            answers(greetings);
        } catch (UnavailableException e) {
            failure = e;
            String reason = String.valueOf(Connector.rootCause(e).getMessage());
            if (!settings.startWhileDown()
                    || reason.matches("(?s)(WRONGPASS|NOAUTH|ERR AUTH|ERR DB index|ERR SELECT).*")) {
                throw e.getCause() instanceof ConnectFailure attempt
                        ? new NotSentException("Cannot connect to Redis at " + attempt.getMessage(), attempt)
                        : new NotSentException("Cannot connect to Redis. " + e.getMessage(), e);
            }
        }
        thread.start();
    }

    void refreshSoon() {
        if (wakeUp.availablePermits() == 0) {
            wakeUp.release();
        }
    }

    @Nullable
    RuntimeException failure() {
        return failure;
    }

    void close() {
        thread.interrupt();
    }

    private void run() {
        try {
            while (!router.isClosed()) {
                Health health = router.health();
                boolean calm = health.mode() == Health.Mode.CLUSTER && health.status() == Health.Status.UP;
                if (wakeUp.tryAcquire(
                        settings.heartbeat().toNanos() * (calm ? HEARTBEATS_PER_CLUSTER_REFRESH : 1), NANOSECONDS)) {
                    wakeUp.drainPermits();
                }
                try {
                    refresh();
                    failure = null;
                } catch (RuntimeException e) {
                    failure = e; // The last layout stays: its servers may well be fine.
                }
                Thread.sleep(MIN_PAUSE_MILLIS);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void refresh() {
        SlotMap known = router.slotMap();
        if (!sentinels.isEmpty()) {
            Node primary = askSentinels();
            if (known.mode == Health.Mode.UNKNOWN) {
                examine(primary);
            }
            router.setSlotMap(single(Health.Mode.SENTINEL, primary));
        } else if (known.mode == Health.Mode.STANDALONE) {
            router.setSlotMap(single(known.mode, known.primaries.get(0)));
        } else {
            router.setSlotMap(askNodes(known));
        }
    }

    private SlotMap single(Health.Mode mode, Node primary) {
        List<Node> replicas = List.of();
        Link link = primary.main.link();
        if (link != null && link.replication().isReplica) {
            // Managed services fail over by pointing the name at another server, which only a new connection reaches.
            if (System.nanoTime() - link.openedNanos > settings.heartbeat().toNanos()) {
                link.close("it has become a replica");
            }
        } else if (link != null && settings.readFromReplicas()) {
            replicas = link.replication().replicas.stream()
                    .map(replica -> router.node(replica.getHostString(), replica.getPort()))
                    .toList();
        }
        return new SlotMap(mode, new SlotMap.Shard[] {new SlotMap.Shard(primary, replicas)});
    }

    /**
     * Finds out what stands behind an address that gives no Cluster layout: one server, a proxy for several shards, or
     * something that no recipe could use, for which it throws.
     */
    private void examine(Node node) {
        List<Key> keys = IntStream.range(0, PROBED_SLOTS)
                .mapToObj(step -> router.healthCheck.probeKey(step * (SlotKeys.SLOTS - 1) / (PROBED_SLOTS - 1)))
                .toList();
        List<Call> apart =
                keys.stream().map(key -> runNothing(node, List.of(key))).toList();
        Call together = runNothing(node, keys);
        try {
            apart.forEach(CallTracker::join);
        } catch (ServerErrorException e) {
            throw new CinnabarException(
                    e.code().matches("MOVED|ASK")
                            ? "Redis at " + node + " is a node of a Cluster, but refuses CLUSTER SLOTS. Allow that"
                                    + " command: +cluster|slots"
                            : "Redis at " + node + " refuses scripts on keys that begin with " + settings.keyPrefix()
                                    + ", which every recipe needs: " + e.getMessage(),
                    e);
        }
        try {
            CallTracker.join(together);
        } catch (ServerErrorException e) {
            router.shardedBehindProxy = true; // Proxies word this refusal in different ways.
            requireClusterHashing(node);
        }
    }

    /** {@link Deadlines} uses keys together that share a Cluster slot but not a hash tag. */
    private void requireClusterHashing(Node node) {
        Link link = node.main.link();
        Key any = router.deadlines.marker;
        try {
            if (link != null && link.evictsExpiringKeys()) {
                CallTracker.join(runNothing(node, List.of(any, router.healthCheck.probeKey(any.slot()))));
            }
        } catch (ServerErrorException e) {
            throw new CinnabarException(
                    "Redis at " + node + " does not divide keys among its shards as a Cluster does,"
                            + " so expiring keys cannot be kept from eviction. Set its eviction policy to noeviction",
                    e);
        }
    }

    private static Call runNothing(Node node, List<Key> keys) {
        return node.main.ask(Request.script(Script.NOTHING, keys, new Object[0]));
    }

    /** Takes the address that most Sentinels give, since one that is cut off keeps naming the old primary. */
    private Node askSentinels() {
        String name = settings.uris().get(0).getSentinelMasterId();
        Request question = Request.of("SENTINEL", "get-master-addr-by-name", name);
        Map<Node, Integer> votes = new LinkedHashMap<>();
        for (Reply answer : answers(
                sentinels.stream().map(sentinel -> sentinel.ask(question)).toList())) {
            if (!answer.isNil()) {
                votes.merge(router.node(answer.get(0).asString(), answer.get(1).asInt()), 1, Integer::sum);
            }
        }
        if (votes.isEmpty()) {
            throw new NotSentException("No Sentinel knows a primary named " + name, null);
        }
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    /** Returns the replies that came, or throws if none did. */
    private static List<Reply> answers(List<Call> calls) {
        List<Reply> replies = new ArrayList<>();
        CinnabarException last = null;
        for (Call call : calls) {
            try {
                replies.add(CallTracker.join(call));
            } catch (CinnabarException e) {
                last = e;
            }
        }
        if (replies.isEmpty() && last != null) {
            throw last;
        }
        return replies;
    }

    private SlotMap askNodes(SlotMap known) {
        Set<Node> candidates = new LinkedHashSet<>(known.primaries);
        known.shards.forEach(shard -> candidates.addAll(shard.replicas()));
        settings.uris().forEach(uri -> candidates.add(router.node(router.connector.seed(uri))));
        List<Node> shuffled = new ArrayList<>(candidates);
        Collections.shuffle(shuffled);
        Deque<Node> connectedFirst = new ArrayDeque<>();
        shuffled.forEach(node -> {
            if (node.main.link() != null) {
                connectedFirst.addFirst(node);
            } else {
                connectedFirst.addLast(node);
            }
        });
        CinnabarException last = null;
        for (Node node : connectedFirst) {
            try {
                return cluster(CallTracker.join(node.main.ask(Request.of("CLUSTER", "SLOTS"))), node);
            } catch (ServerErrorException e) {
                if (known.mode == Health.Mode.UNKNOWN && candidates.size() == 1) {
                    examine(node);
                    return single(Health.Mode.STANDALONE, node);
                }
                last = new CinnabarException(
                        "Several addresses must be nodes of a Cluster, but " + node + " answered: " + e.getMessage(),
                        e);
            } catch (UnavailableException e) {
                last = e;
            }
        }
        throw requireNonNull(last);
    }

    private SlotMap cluster(Reply ranges, Node asked) {
        if (ranges.size() == 0) {
            throw new NotSentException("The Cluster at " + asked + " has no slots assigned", null);
        }
        SlotMap.Shard[] bySlot = new SlotMap.Shard[SlotHash.SLOT_COUNT];
        for (Reply range : ranges.asList()) {
            List<Node> nodes = range.asList().stream()
                    .skip(2)
                    .map(node -> router.announced(
                            node.get(0).isNil() ? "" : node.get(0).asString(),
                            node.get(1).asInt(),
                            asked.main.uri))
                    .toList();
            Arrays.fill(
                    bySlot,
                    range.get(0).asInt(),
                    range.get(1).asInt() + 1,
                    new SlotMap.Shard(nodes.get(0), nodes.subList(1, nodes.size())));
        }
        return new SlotMap(Health.Mode.CLUSTER, bySlot);
    }
}
