package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Wait;
import dev.cinnabar.server.internal.feature.admin.Pause;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** WAIT and WAITAOF, and the wait for replicas before a shutdown. */
final class ReplicaWaits implements Scheduler.IncrementalTask {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final String NO_LOG = "WAITAOF cannot be used when numlocal is set but appendonly is disabled.";

    /** What a client waits for. {@code onDisk} tells WAITAOF from WAIT. */
    private record Demand(Session client, boolean onDisk, long logs, long replicas, long streamOffset) {}

    private final Replication replication;
    private final Engine engine;
    private final Map<Wait, Demand> waiting = new LinkedHashMap<>();
    private boolean asksReplicas;

    ReplicaWaits(Replication replication) {
        this.replication = replication;
        engine = replication.engine;
        replication.persistence.onSynced(this::mayHaveChanged);
    }

    void waitForReplicas(Session client, Args args, Reply reply) {
        if (engine.isReplica()) {
            throw Errors.of("WAIT cannot be used with replica instances. A replica's own writes are not passed on.");
        }
        long replicas = args.longAt(1);
        await(new Demand(client, false, 0, replicas, offsetOf(client)), Deadlines.afterMillis(client, args, 2), reply);
    }

    void waitForDisks(Session client, Args args, Reply reply) {
        long logs = args.longBetween(1, 0, 1);
        long replicas = args.longAtLeast(2, 0, Errors.NOT_POSITIVE);
        long deadline = Deadlines.afterMillis(client, args, 3);
        if (engine.isReplica()) {
            throw Errors.of("WAITAOF cannot be used with replica instances. A replica's own writes are not passed on.");
        }
        if (logs > 0 && !replication.persistence.isLogging()) {
            throw Errors.of(NO_LOG);
        }
        await(new Demand(client, true, logs, replicas, offsetOf(client)), deadline, reply);
    }

    void mayHaveChanged() {
        if (!waiting.isEmpty()) {
            engine.scheduler().start(this);
        }
    }

    /** Runs once in a turn of the loop, so all who began to wait in it share one question to the replicas. */
    @Override
    public boolean work(long stopAt) {
        if (asksReplicas) {
            asksReplicas = false;
            askReplicas();
        }
        waiting.entrySet()
                .removeIf(
                        entry -> !entry.getKey().equals(entry.getValue().client.currentWait()));
        for (Demand demand : List.copyOf(waiting.values())) {
            if (demand.logs > 0 && !replication.persistence.isLogging()) {
                engine.waits()
                        .answer(demand.client, reply -> engine.dispatcher().error(reply, "ERR " + NO_LOG));
            } else if (isMet(demand)) {
                engine.waits().answer(demand.client, reply -> answer(demand, reply));
            }
        }
        return false;
    }

    /** Holds all other clients until the replicas have confirmed the stream, or {@code shutdown-timeout} has passed. */
    void beforeShutdown(Set<Lifecycle.ShutdownOption> options) {
        if (replication.replicas.all().isEmpty()
                || options.contains(Lifecycle.ShutdownOption.NOW)
                || engine.dispatcher().isNested()) {
            return;
        }
        engine.journal().flush();
        long end = replication.history.offset();
        Predicate<Replica> lags = replica -> replica.isOnline() && replica.usesOffsets && replica.appliedTo() < end;
        long giveUpAt = System.nanoTime() + TimeUnit.SECONDS.toNanos(replication.settings.shutdownSeconds.get());
        replication.pause.begin(Pause.Reason.SHUTDOWN_IN_PROGRESS, Pause.Scope.ALL, Long.MAX_VALUE);
        if (replication.replicas.count(lags) > 0) {
            askReplicas();
        }
        while (replication.replicas.count(lags) > 0 && System.nanoTime() - giveUpAt < 0) {
            engine.scheduler().serveOthers();
            LockSupport.parkNanos(POLL_NANOS);
        }
        replication.pause.end(Pause.Reason.SHUTDOWN_IN_PROGRESS);
        if (replication.replicas.count(lags) > 0) {
            engine.log().warning("Shutting down although a replica has not confirmed the last changes");
        }
    }

    private void askReplicas() {
        replication.replicas.tell("REPLCONF", "GETACK", "*");
    }

    /**
     * The stream offset that a client waits for. Its last write may belong to an earlier stream, if this server has
     * been a replica since.
     */
    private long offsetOf(Session client) {
        Session writer = client.caller() == null ? client : client.caller();
        return Math.min(writer.streamOffset(), engine.journal().replicas().offset());
    }

    private void await(Demand demand, long deadline, Reply reply) {
        if (isMet(demand) || !demand.client.mayBlock()) {
            answer(demand, reply);
            return;
        }
        waiting.put(engine.waits().block(demand.client, deadline, late -> answer(demand, late)), demand);
        asksReplicas |= replicasWith(demand) < demand.replicas;
        if (demand.logs > 0) {
            replication.persistence.requestSync();
        }
        mayHaveChanged();
    }

    private boolean isMet(Demand demand) {
        return logsWith(demand) >= demand.logs && replicasWith(demand) >= demand.replicas;
    }

    private int logsWith(Demand demand) {
        return replication.persistence.syncedOffset() >= demand.client.journalOffset() ? 1 : 0;
    }

    private int replicasWith(Demand demand) {
        return replication.replicas.count(
                replica -> (demand.onDisk ? replica.syncedTo() : replica.appliedTo()) >= demand.streamOffset);
    }

    private void answer(Demand demand, Reply reply) {
        if (demand.onDisk) {
            reply.array(2);
            reply.integer(logsWith(demand));
        }
        reply.integer(replicasWith(demand));
    }
}
