package dev.cinnabar.toolkit.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.RequestWriter;
import dev.cinnabar.toolkit.internal.protocol.Script;
import dev.cinnabar.toolkit.internal.transport.Transport;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One socket to one server, and what that server last said of itself. A closed link is never used again. */
public final class Link implements Multiplexer.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final Request INFO = Request.of("INFO");
    private static final Request ASKING = Request.of("ASKING");

    private final Router router;
    private final Connection owner;
    final Multiplexer socket;
    private final Heartbeat heartbeat;
    private final AtomicBoolean probing = new AtomicBoolean();
    final long openedNanos = System.nanoTime();

    /** A script's first use carries its source, so NOSCRIPT does not reorder calls. Only the writer uses this. */
    private final Set<Script> loaded = new HashSet<>();

    private volatile Replication replication;
    private volatile @Nullable String evictionPolicy;
    private volatile boolean evictsExpiringKeys;

    Link(Router router, Connection owner, Transport transport) {
        this.router = router;
        this.owner = owner;
        socket = new Multiplexer(transport, router.threads.io, this);
        heartbeat = new Heartbeat(router.settings);
        replication = new Replication(Map.of(), owner.toString());
    }

    /** Completes when the link may carry calls. */
    CompletableFuture<?> handshake(boolean forReplicaReads) {
        if (forReplicaReads) {
            var unused = ask(Request.of("READONLY")); // Only a Cluster needs it; others answer with an error.
        }
        return inspect();
    }

    /** Sends a request on this very socket. */
    public Call ask(Request request) {
        return router.ask(socket, request);
    }

    public void send(Call call) {
        if (call.route != Call.Route.DIRECT && !admits(call)) {
            return;
        }
        if (call.asking) {
            // If another thread's command slips in between, this call is answered with MOVED and goes round again.
            var unused = ask(ASKING);
        }
        call.sentOn = this;
        switch (socket.send(
                call, call.route == Call.Route.DIRECT ? Integer.MAX_VALUE : router.settings.maxPendingCalls())) {
            case QUEUED -> {}
            case FULL -> call.abandon(Router.FULL, null);
            case CLOSED -> closed(List.of(call), null);
        }
    }

    private boolean admits(Call call) {
        if (call.route != Call.Route.REPLICA && replication.isReplica) {
            probe();
            router.discovery.refreshSoon();
            router.retryLater(call, owner + " is a read-only replica");
            return false;
        }
        CinnabarException unsafe = call.guard == null ? null : call.guard.check(this, router.settings);
        if (unsafe != null) {
            call.fail(unsafe);
            return false;
        }
        if (call.guard != null && call.guard.keysExpire()) {
            if (evictsExpiringKeys) {
                router.deadlines.store();
            }
            call.request = router.deadlines.adapt(call.request, requireNonNull(call.key));
        }
        return true;
    }

    void tick() {
        if (socket.isClosed()) {
            close("the connection was lost"); // A caller whose stack overflowed may not have got that far.
        } else if (!heartbeat.tick(this::probe)) {
            LOG.warn(
                    "Nothing has come from Redis at {} for longer than the timeout, so the connection is replaced",
                    owner);
            close("the connection went silent");
        }
    }

    /** The heartbeat. It is INFO, so it also shows a demotion, a new history or a new eviction policy. */
    void probe() {
        if (probing.compareAndSet(false, true)) {
            var unused = inspect().whenComplete((ignored, failure) -> probing.set(false));
        }
    }

    private CompletableFuture<?> inspect() {
        return info().thenAccept(fields -> {
            Replication before = replication;
            replication = new Replication(fields, owner.toString());
            if (!replication.sameAs(before)) {
                router.serversChanged();
            }
            // A server that does not tell is taken to have the usual policy of hosted services.
            String policy = fields.getOrDefault("maxmemory_policy", "volatile-lru");
            evictsExpiringKeys = policy.startsWith("volatile");
            // Cinnabar's server also evicts without maxmemory, when its heap is full.
            boolean limited = !"0".equals(fields.get("maxmemory")) || fields.containsKey("maxmemory_heap");
            evictionPolicy = policy.startsWith("allkeys") && limited ? policy : null;
        });
    }

    private CompletableFuture<Map<String, String>> info() {
        return ask(INFO).handle((reply, failure) -> {
            if (failure instanceof ServerErrorException) {
                router.warnOnceOfMissingInfo(failure);
                return Map.of();
            }
            if (failure != null) {
                throw new CompletionException(failure);
            }
            Map<String, String> fields = new HashMap<>();
            reply.asString()
                    .lines()
                    .map(line -> line.split(":", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> fields.put(pair[0], pair[1]));
            return fields;
        });
    }

    Replication replication() {
        return replication;
    }

    /** See {@code Redis.PRIMARY_TERM}. */
    public byte[] term() {
        return replication.termBytes(router.slotMap().mode);
    }

    /** The server's policy if it may evict any key, or else null. */
    @Nullable
    String evictionPolicy() {
        return evictionPolicy;
    }

    boolean evictsExpiringKeys() {
        return evictsExpiringKeys;
    }

    boolean isClosed() {
        return socket.isClosed();
    }

    void close(String reason) {
        LOG.debug("Closing the connection to {}: {}", owner, reason);
        owner.lost(this, reason);
        socket.close(null);
    }

    @Override
    public void encode(Call call, RequestWriter out) {
        Request request = call.request;
        request.encode(out, request.script != null && (loaded.add(request.script) || call.needsSource), term());
    }

    @Override
    public void answered(Call call, Reply reply) {
        heartbeat.heard();
        String error = reply.error();
        if (error == null) {
            call.succeed(reply);
        } else if (reply.isRefusal()) {
            router.refused(call, this, owner.uri, error);
        } else {
            call.fail(new ServerErrorException(error));
        }
    }

    @Override
    public void closed(List<Call> unanswered, @Nullable Throwable cause) {
        // This comes first, so that a call that is rerouted cannot come back here.
        owner.lost(this, cause == null ? "the connection was lost" : "the connection was lost (" + cause + ")");
        for (Call call : unanswered) {
            if (call.route == Call.Route.REPLICA) {
                call.markNotExecuted(); // It only reads.
                call.route = Call.Route.PRIMARY;
            }
            if (call.isUnsent() && call.route != Call.Route.DIRECT) {
                router.send(call);
            } else {
                call.abandon(router.isClosed() ? Threads.CLOSED : "the connection to " + owner + " was lost", cause);
            }
        }
    }

    @Override
    public String toString() {
        return owner.toString();
    }
}
