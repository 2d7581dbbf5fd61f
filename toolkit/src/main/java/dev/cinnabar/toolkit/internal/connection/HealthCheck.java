package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.base.RareWarnings;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.key.SlotKeys;
import dev.cinnabar.toolkit.internal.protocol.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether calls can succeed, and logs what Redis refuses.
 *
 * <p>An open connection proves little: the server may be loading, full, cut off from its Cluster, or deny a command. So
 * each heartbeat sends every primary TIME and a write that changes nothing. Denials of other commands show only when a
 * recipe meets them, and count for ten heartbeats.
 */
public final class HealthCheck {
    private static final Logger LOG = LoggerFactory.getLogger(HealthCheck.class);
    private static final Request TIME = Request.of("TIME");

    private static final int HEARTBEATS_PER_DENIAL = 10;

    /** Errors that last until the server or the user is set up differently. Redis 6 and 7 word those in scripts so. */
    private static final Pattern DENIAL = Pattern.compile("^(NOPERM|NOAUTH|MOVED) |ACL failure"
            + "|The user executing the script|[Uu]nknown (\\w+ )?command|command is not allowed");

    /** Errors after which reads still work. */
    private static final Pattern WRITES_ONLY = Pattern.compile("^(OOM|MISCONF|NOREPLICAS) ");

    private final Router router;
    private final KeySpace probeKeys;
    private final Map<Link, String> failedProbes = new ConcurrentHashMap<>();
    private final Set<Link> probing = ConcurrentHashMap.newKeySet();
    private final Map<String, Denial> denials = new ConcurrentHashMap<>();
    private final RareWarnings warnings = new RareWarnings();
    private volatile boolean markerRead;
    private volatile @Nullable EvictionGuard firstGuard;

    private record Denial(String error, long nanos) {}

    HealthCheck(Router router) {
        this.router = router;
        probeKeys = router.settings.keys("probe");
    }

    /** A key that is never stored. */
    Key probeKey(int slot) {
        return SlotKeys.in(slot, probeKeys);
    }

    /** From now on, a server whose eviction policy the guard refuses is a problem. */
    public void watch(EvictionGuard guard) {
        if (firstGuard == null) {
            firstGuard = guard;
        }
    }

    /** Probes each connected primary that is not being probed already. The result never fails. */
    CompletableFuture<?> probe() {
        failedProbes.keySet().removeIf(Link::isClosed);
        SlotMap slotMap = router.slotMap();
        List<CompletableFuture<?>> probes = new ArrayList<>();
        for (Node primary : slotMap.primaries) {
            Link link = primary.main.link();
            if (link == null || !probing.add(link)) {
                continue;
            }
            Key key = probeKey(slotMap.firstSlotOf(primary));
            probes.add(CompletableFuture.allOf(link.ask(TIME), link.ask(Request.of("SETRANGE", key, 0, "")))
                    .handle((ignored, failure) -> {
                        probed(link, failure);
                        return probing.remove(link);
                    }));
            SlotMap.Shard owner = slotMap.shard(router.deadlines.marker);
            if (!markerRead && owner != null && owner.primary().equals(primary)) {
                probes.add(readMarker(link));
            }
        }
        return CompletableFuture.allOf(probes.toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<?> readMarker(Link link) {
        return link.ask(Request.of("EXISTS", router.deadlines.marker)).handle((exists, failure) -> {
            if (failure == null && exists.asBoolean()) {
                router.deadlines.store();
            }
            markerRead = failure == null;
            return markerRead;
        });
    }

    private void probed(Link link, @Nullable Throwable failure) {
        if (failure == null) {
            failedProbes.remove(link);
        } else if (Connector.rootCause(failure) instanceof ServerErrorException refusal) {
            if (refusal.code().matches("MOVED|ASK|READONLY")) {
                router.discovery.refreshSoon(); // The layout is changing, which calls follow.
                failedProbes.remove(link);
            } else {
                String error = String.valueOf(refusal.getMessage());
                failedProbes.put(link, error);
                log(link, "the health check", error);
            }
        }
    }

    /** Reports an error that ends a call. Callers may hide it, as a cache does by loading the value. */
    void refused(Object server, String request, String error) {
        if (DENIAL.matcher(error).find()) {
            denials.put(request, new Denial(error, System.nanoTime()));
        }
        log(server, request, error);
    }

    private void log(Object server, String what, String error) {
        if (warnings.isDue(what + ' ' + error.split(" ", 2)[0])) {
            LOG.warn("Redis at {} refused {}: {} (repeats are not logged for a minute)", server, what, error);
        }
    }

    Health health() {
        SlotMap slotMap = router.slotMap();
        if (router.isClosed() || slotMap.primaries.isEmpty()) {
            return new Health(Health.Status.DOWN, slotMap.mode, List.of(router.whyNoServer()));
        }
        List<String> problems = new ArrayList<>();
        int usable = 0;
        for (Node primary : slotMap.primaries) {
            String problem = problemOf(primary);
            if (problem != null) {
                problems.add(primary + ": " + problem);
            }
            if (problem == null || WRITES_ONLY.matcher(problem).find()) {
                usable++;
            }
            EvictionGuard guard = firstGuard;
            Link link = primary.main.link();
            CinnabarException unsafe = guard == null || link == null ? null : guard.check(link, router.settings);
            if (unsafe != null) {
                problems.add(String.valueOf(unsafe.getMessage()));
            }
        }
        if (!slotMap.coversEverySlot) {
            problems.add("Some of the Cluster's slots have no primary");
        }
        long since = System.nanoTime() - router.settings.heartbeat().toNanos() * HEARTBEATS_PER_DENIAL;
        denials.values().removeIf(denial -> denial.nanos() - since < 0);
        denials.forEach((request, denial) -> problems.add(request + " is refused: " + denial.error()));
        Health.Status status =
                problems.isEmpty() ? Health.Status.UP : usable > 0 ? Health.Status.DEGRADED : Health.Status.DOWN;
        return new Health(status, slotMap.mode, problems);
    }

    private @Nullable String problemOf(Node primary) {
        Link link = primary.main.link();
        if (link == null) {
            Throwable failure = primary.main.failure();
            return failure == null ? "connecting" : ConnectFailure.reason(failure);
        }
        return link.replication().isReplica ? "it is a read-only replica" : failedProbes.get(link);
    }
}
