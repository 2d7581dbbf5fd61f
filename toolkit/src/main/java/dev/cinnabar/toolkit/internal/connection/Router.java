package dev.cinnabar.toolkit.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.base.Libraries;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Request;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Owns a client's connections, sends each call to the right one, and follows redirections. */
public final class Router {

    static final String FULL = "too many calls are waiting for Redis (maxPendingCalls)";

    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final int PROMPT_REDIRECTS = 4;
    private static final long RETRY_PAUSE_NANOS = Duration.ofMillis(20).toNanos();

    public final Settings settings;
    public final Metrics metrics;
    public final Threads threads;
    public final CallTracker calls;
    public final PrimaryWatch primaryWatch;
    final LongAdder connectionsLost;
    final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    final Connector connector;
    final Discovery discovery;
    public final PubSub pubSub;
    public final Deadlines deadlines;
    public final HealthCheck healthCheck;

    /** Whether one address stands for several shards, so that the keys of a call must share a slot as in a Cluster. */
    public volatile boolean shardedBehindProxy;

    private final Map<String, Node> nodes = new ConcurrentHashMap<>();
    private final AtomicInteger retrying = new AtomicInteger();
    private final AtomicBoolean changePending = new AtomicBoolean();
    private final AtomicBoolean warnedOfInfo = new AtomicBoolean();
    private volatile SlotMap slotMap = SlotMap.UNKNOWN;
    private volatile boolean closed;

    public Router(Settings settings, Metrics metrics) {
        Libraries.requireSupported();
        Resolver.requireMatchingNetty();
        threads = new Threads();
        this.settings = settings;
        this.metrics = metrics;
        calls = new CallTracker(metrics, threads.io);
        primaryWatch = new PrimaryWatch(threads, metrics);
        connectionsLost = metrics.counter("connections.lost");
        deadlines = new Deadlines(settings);
        healthCheck = new HealthCheck(this);
        connector = new Connector(this);
        discovery = new Discovery(this, settings, connector);
        pubSub = new PubSub(this);
    }

    public void start() {

        threads.controlEvery(settings.tickNanos(), this::tick);
        discovery.start();
        CallTracker.join(healthCheck.probe());
        threads.controlEvery(settings.heartbeat().toNanos(), () -> {
            var unused = healthCheck.probe();
        });
    }

    public Call direct(Request request, Duration timeout) {
        return calls.watch(new Call(calls, request, null, Call.Route.DIRECT, null, timeout.toNanos()));
    }

    /** Sends a request of the client's own on this very socket. */
    Call ask(Multiplexer socket, Request request) {
        Call call = direct(request, settings.timeout().plus(settings.connectTimeout()));
        if (socket.send(call, Integer.MAX_VALUE) == Multiplexer.Admission.CLOSED) {
            call.abandon("the connection was lost", null);
        }
        return call;
    }

    public void send(Call call) {
        call.asking = false;
        SlotMap.Shard shard = slotMap.shard(requireNonNull(call.key));
        if (closed) {
            call.abandon(Threads.CLOSED, null);
        } else if (shard == null) {
            discovery.refreshSoon();
            call.abandon(whyNoServer(), discovery.failure());
        } else {
            Connection replica = call.route == Call.Route.REPLICA ? usableReplica(shard.replicas()) : null;
            (replica != null ? replica : lane(call, shard.primary())).send(call);
        }
    }

    private static Connection lane(Call call, Node primary) {
        if (call.route == Call.Route.REPLICA) {
            call.route = Call.Route.PRIMARY;
        }
        return call.route == Call.Route.CONFIRMING ? primary.confirming : primary.main;
    }

    private static @Nullable Connection usableReplica(List<Node> replicas) {
        int first = replicas.size() < 2 ? 0 : ThreadLocalRandom.current().nextInt(replicas.size());
        for (int offset = 0; offset < replicas.size(); offset++) {
            Connection connection = replicas.get((first + offset) % replicas.size()).replicaReads;
            Link link = connection.link();
            if (link != null && link.replication().followsPrimary) {
                return connection;
            }
        }
        return null;
    }

    /** Handles an error reply. Only errors that prove that nothing was executed lead to another attempt. */
    void refused(Call call, Link link, RedisURI from, String error) {
        String[] words = error.split(" ", 4);
        // Redis 6 wraps the error of a script's command in its own words.
        String code =
                error.startsWith("ERR Error running script") && error.contains("-READONLY ") ? "READONLY" : words[0];
        boolean notExecuted = switch (code) {
            case "NOSCRIPT" -> call.request.script != null && !call.needsSource;
            case "MOVED", "ASK" -> slotMap.mode == Health.Mode.CLUSTER && words.length == 3;
            case "READONLY", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "LOADING", "BUSY" -> true;
            default -> false;
        };
        if (code.equals("CROSSSLOT")) {
            shardedBehindProxy = true; // A service can be given more shards while it runs.
        }
        if (!notExecuted) {
            if (call.route != Call.Route.DIRECT) {
                healthCheck.refused(link, call.request.toString(), error);
            }
            call.fail(new ServerErrorException(error));
            return;
        }
        call.markNotExecuted();
        if (call.route == Call.Route.DIRECT) {
            call.abandon(link + " answered " + error, new ServerErrorException(error));
        } else if (code.equals("NOSCRIPT")) {
            call.needsSource = true;
            send(call);
        } else if (call.route == Call.Route.REPLICA) {
            call.route = Call.Route.PRIMARY;
            send(call);
        } else if (code.equals("MOVED") || code.equals("ASK")) {
            int colon = words[2].lastIndexOf(':');
            Node target =
                    announced(words[2].substring(0, colon), Integer.parseInt(words[2].substring(colon + 1)), from);
            redirect(call, Integer.parseInt(words[1]), target, code.equals("ASK"));
        } else if (code.equals("TRYAGAIN")) {
            call.request = call.request.forMigratingSlot();
            retryLater(call, error);
        } else if (code.equals("READONLY")) {
            link.probe();
            discovery.refreshSoon();
            retryLater(call, error);
        } else {
            healthCheck.refused(link, call.request.toString(), error);
            discovery.refreshSoon();
            call.abandon(link + " answered " + error, null);
        }
    }

    private void redirect(Call call, int slot, Node target, boolean onlyThisCall) {
        if (!onlyThisCall) {
            moved(slot, target);
        }
        if (++call.redirects > PROMPT_REDIRECTS) {
            call.redirects = 0;
            retryLater(call, "the Cluster's nodes disagree on slot " + slot);
        } else {
            call.asking = onlyThisCall;
            lane(call, target).send(call);
        }
    }

    private synchronized void moved(int slot, Node target) {
        SlotMap.Shard known = slotMap.shard(slot);
        if (known == null || !known.primary().equals(target)) {
            slotMap = slotMap.withOwner(slot, target);
            serversChanged();
            discovery.refreshSoon();
        }
    }

    /** Tries an unexecuted call again after a pause, for as long as its deadline allows. */
    void retryLater(Call call, String refusal) {
        call.lastRefusal = refusal;
        if (retrying.get() >= settings.maxPendingCalls()) {
            call.abandon(FULL, null);
            return;
        }
        retrying.incrementAndGet();
        threads.controlAfter(RETRY_PAUSE_NANOS, () -> {
            retrying.decrementAndGet();
            if (call.isUnsent()) {
                send(call);
            }
        });
    }

    public SlotMap slotMap() {
        return slotMap;
    }

    synchronized void setSlotMap(SlotMap found) {
        if (!found.sameAs(slotMap)) {
            slotMap = found;
            Set<Node> members = new HashSet<>(found.primaries);
            found.shards.forEach(shard -> members.addAll(shard.replicas()));
            nodes.values().removeIf(node -> !members.contains(node) && !node.isActive());
            serversChanged();
        }
    }

    /** Call when the layout, a link or a server's term has changed. */
    void serversChanged() {
        if (changePending.compareAndSet(false, true)) {
            threads.control(() -> {
                changePending.set(false);
                keepOpen();
                pubSub.placeAll();
                primaryWatch.check(slotMap);
            });
        }
    }

    /** A node that does not know its own host name announces none, and means the host that was asked. */
    Node announced(String host, int port, RedisURI asked) {
        return node(host.isEmpty() || host.equals("?") ? asked.getHost() : host, port);
    }

    Node node(String host, int port) {
        return nodes.computeIfAbsent(host + ":" + port, address -> new Node(this, connector.announced(host, port)));
    }

    Node node(RedisURI uri) {
        return nodes.computeIfAbsent(Connection.address(uri), address -> new Node(this, uri));
    }

    private void tick() {
        calls.expireOverdue();
        keepOpen();
        connections.forEach(Connection::tick);
        pubSub.tick();
    }

    private void keepOpen() {
        for (SlotMap.Shard shard : slotMap.shards) {
            shard.primary().main.keepOpen();
            if (settings.readFromReplicas()) {
                shard.replicas().forEach(replica -> replica.replicaReads.keepOpen());
            }
        }
    }

    void warnOnceOfMissingInfo(Throwable refusal) {
        if (warnedOfInfo.compareAndSet(false, true)) {
            LOG.warn(
                    "Redis refuses INFO ({}). Allow it (+info), or restarts and eviction policies cannot be recognised",
                    refusal.getMessage());
        }
    }

    public Health health() {
        return healthCheck.health();
    }

    String whyNoServer() {
        RuntimeException failure = discovery.failure();
        if (closed) {
            return Threads.CLOSED;
        } else if (failure == null) {
            return "no server is known for the key";
        }
        // The command that discovery tried to send means nothing to the user.
        return failure.getCause() instanceof ConnectFailure attempt
                ? "cannot connect to " + attempt.getMessage()
                : "no server was found (" + failure.getMessage() + ")";
    }

    public boolean isClosed() {
        return closed;
    }

    public void close() {
        closed = true;
        discovery.close();
        pubSub.close();
        threads.stopControl();
        calls.abandonAll();
        connections.forEach(Connection::close);
        // The caller may itself be a worker or a listener, so the threads are interrupted last.
        connector.close();
        threads.close();
    }
}
