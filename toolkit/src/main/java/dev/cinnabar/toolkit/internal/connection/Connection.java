package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.protocol.Request;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a link to one address open while it is in use. Calls wait for the first attempt to connect, and for the first
 * after a loss. Once an attempt has failed they are refused at once, until one in the background succeeds.
 */
public final class Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final long IDLE_NANOS = Duration.ofSeconds(30).toNanos();

    final RedisURI uri;
    private final Router router;
    private final boolean forReplicaReads;
    private volatile @Nullable Link link;
    private volatile @Nullable ConnectFailure failure;
    private volatile boolean used;

    // Guarded by this.
    private List<Call> waiting = new ArrayList<>();
    private boolean active;
    private int failures;

    private long lastUsedNanos = System.nanoTime();

    Connection(Router router, RedisURI uri, boolean forReplicaReads) {
        this.router = router;
        this.uri = uri;
        this.forReplicaReads = forReplicaReads;
    }

    @Nullable
    public Link link() {
        return link;
    }

    /** Why the last attempt to connect failed, unless one has succeeded since. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    synchronized boolean isActive() {
        return active;
    }

    Call ask(Request request) {
        Call call = router.direct(
                request,
                link != null
                        ? router.settings.timeout()
                        : router.settings.connectTimeout().multipliedBy(3));
        send(call);
        return call;
    }

    void send(Call call) {
        if (!used) {
            used = true;
        }
        Link open = link;
        if (open != null) {
            open.send(call);
            return;
        }
        ConnectFailure down;
        synchronized (this) {
            keepOpen();
            open = link;
            down = failure;
            if (open == null && down == null && waiting.size() < router.settings.maxPendingCalls()) {
                waiting.add(call);
                return;
            }
        }
        if (open != null) {
            open.send(call);
        } else if (down != null) {
            refuse(call, down);
        } else {
            call.abandon(Router.FULL, null);
        }
    }

    private void refuse(Call call, ConnectFailure cause) {
        if (call.route == Call.Route.REPLICA) {
            call.route = Call.Route.PRIMARY;
            router.send(call);
        } else {
            call.abandon("cannot connect to " + cause.getMessage(), cause);
        }
    }

    /** Connects if need be, and counts as a use. */
    synchronized void keepOpen() {
        used = true;
        if (!active) {
            active = true;
            router.connections.add(this);
            router.threads.control(this::connect);
        }
    }

    private void connect() {
        var unused = router.connector
                .open(uri, false, transport -> new Link(router, this, transport), opened -> opened.socket)
                .whenComplete((fresh, refusal) -> {
                    if (refusal != null) {
                        failed(refusal);
                        return;
                    }
                    var unusedHandshake = fresh.handshake(forReplicaReads).whenComplete((ignored, problem) -> {
                        if (problem == null) {
                            opened(fresh);
                        } else {
                            fresh.close("the handshake failed");
                            failed(problem);
                        }
                    });
                });
    }

    /** Sends the waiting calls before new ones can see the link, which keeps their order. */
    private void opened(Link fresh) {
        if (failure != null) {
            LOG.info("Connected to Redis at {}", this);
        }
        while (true) {
            List<Call> batch;
            synchronized (this) {
                if (waiting.isEmpty() || fresh.isClosed()) {
                    link = fresh;
                    failure = null;
                    failures = 0;
                    break;
                }
                batch = takeWaiting();
            }
            batch.stream().filter(Call::isUnsent).forEach(fresh::send);
        }
        if (fresh.isClosed()) {
            lost(fresh, "the connection was lost");
        }
        router.serversChanged();
    }

    private void failed(Throwable reason) {
        ConnectFailure cause = new ConnectFailure(this, reason);
        List<Call> batch;
        int count;
        synchronized (this) {
            failure = cause;
            count = ++failures;
            batch = takeWaiting();
        }
        if (count == 1 && !router.isClosed()) {
            LOG.warn("Cannot connect to Redis at {}", cause.getMessage());
        }
        batch.forEach(call -> refuse(call, cause));
        router.threads.controlAfter(router.settings.backoffNanos(count), this::reconnect);
    }

    private synchronized List<Call> takeWaiting() {
        List<Call> batch = waiting;
        waiting = new ArrayList<>();
        return batch;
    }

    void lost(Link closed, String reason) {
        synchronized (this) {
            if (link != closed) {
                return;
            }
            link = null;
        }
        if (!router.isClosed()) {
            LOG.info("Reconnecting to Redis at {}: {}", this, reason);
            router.connectionsLost.increment();
            router.threads.controlAfter(router.settings.backoffNanos(0), this::reconnect);
            router.discovery.refreshSoon();
        }
    }

    private void reconnect() {
        if (!retireIfIdle()) {
            connect();
        }
    }

    void tick() {
        Link open = link;
        if (open == null) {
            return;
        }
        if (retireIfIdle()) {
            open.close("it is no longer used");
        } else {
            open.tick();
        }
    }

    private synchronized boolean retireIfIdle() {
        long now = System.nanoTime();
        if (used) {
            used = false;
            lastUsedNanos = now;
        }
        if (now - lastUsedNanos < IDLE_NANOS + router.settings.timeout().toNanos() || !waiting.isEmpty()) {
            return false;
        }
        active = false;
        link = null;
        failure = null;
        failures = 0;
        router.connections.remove(this);
        return true;
    }

    void close() {
        takeWaiting().forEach(call -> call.abandon(Threads.CLOSED, null));
    }

    static String address(RedisURI uri) {
        return uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
    }

    @Override
    public String toString() {
        return address(uri);
    }
}
