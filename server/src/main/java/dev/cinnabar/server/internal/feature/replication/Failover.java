package dev.cinnabar.server.internal.feature.replication;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.feature.admin.Pause;
import org.jspecify.annotations.Nullable;

/** FAILOVER: holds writes until a replica has everything, and then changes places with it. */
final class Failover {
    private enum State {
        NO_FAILOVER,
        WAITING_FOR_SYNC,
        FAILOVER_IN_PROGRESS
    }

    private final Replication replication;
    private State state = State.NO_FAILOVER;
    private @Nullable Address target;
    private boolean forced;
    private long deadline;

    Failover(Replication replication) {
        this.replication = replication;
    }

    boolean isRunning() {
        return state != State.NO_FAILOVER;
    }

    /** Whether this server has stepped down, and has yet to hear that the other has taken over. */
    boolean isHandingOver() {
        return state == State.FAILOVER_IN_PROGRESS;
    }

    String describe() {
        return Config.spell(state);
    }

    void command(Session client, Args args, Reply reply) {
        if (args.count() == 2 && args.is(1, "abort")) {
            if (!isRunning()) {
                throw Errors.of("No failover in progress.");
            }
            abort("it was asked to");
            reply.ok();
            return;
        }
        Address to = null;
        long millis = 0;
        boolean force = false;
        for (int i = 1; i < args.count(); i++) {
            if (args.is(i, "timeout") && millis == 0) {
                millis = args.longAt(++i);
                if (millis <= 0) {
                    throw Errors.of("FAILOVER timeout must be greater than 0");
                }
            } else if (args.is(i, "to") && to == null) {
                to = new Address(args.text(i + 1), args.intAt(i + 2));
                i += 2;
            } else if (args.is(i, "force") && !force) {
                force = true;
            } else {
                throw Errors.SYNTAX;
            }
        }
        check(to, force && (millis == 0 || to == null));
        state = State.WAITING_FOR_SYNC;
        target = to;
        forced = force;
        deadline = millis == 0 || millis > Long.MAX_VALUE - client.now() ? Long.MAX_VALUE : client.now() + millis;
        replication.pause.begin(Pause.Reason.FAILOVER_IN_PROGRESS, Pause.Scope.WRITE, Long.MAX_VALUE);
        reply.ok();
    }

    private void check(@Nullable Address to, boolean forcedBlindly) {
        if (isRunning()) {
            throw Errors.of("FAILOVER already in progress.");
        } else if (replication.engine.isReplica()) {
            throw Errors.of("FAILOVER is not valid when server is a replica.");
        } else if (replication.replicas.all().isEmpty()) {
            throw Errors.of("FAILOVER requires connected replicas.");
        } else if (forcedBlindly) {
            throw Errors.of("FAILOVER with force option requires both a timeout and target HOST and IP.");
        } else if (to != null) {
            Replica named = replication.replicas.all().stream()
                    .filter(replica -> replica.address().isSameAs(to))
                    .findAny()
                    .orElseThrow(() -> Errors.of("FAILOVER target HOST and PORT is not a replica."));
            if (!named.isOnline()) {
                throw Errors.of("FAILOVER target replica is not online.");
            }
        }
    }

    void everyTick() {
        if (state != State.WAITING_FOR_SYNC) {
            return;
        }
        replication.engine.journal().flush();
        for (Replica replica : replication.replicas.all()) {
            if (replica.appliedTo() == replication.history.offset()
                    && (target == null || replica.address().isSameAs(target))) {
                handOver(replica.address());
                return;
            }
        }
        if (replication.engine.keyspace().now() >= deadline) {
            if (forced) {
                handOver(requireNonNull(target));
            } else {
                abort("no replica caught up in time");
            }
        }
    }

    void end() {
        if (isRunning()) {
            state = State.NO_FAILOVER;
            replication.pause.end(Pause.Reason.FAILOVER_IN_PROGRESS);
        }
    }

    void abort(String reason) {
        replication.engine.log().warning("FAILOVER has stopped, as " + reason);
        if (isHandingOver()) {
            replication.lead();
        }
        end();
    }

    private void handOver(Address successor) {
        state = State.FAILOVER_IN_PROGRESS;
        replication.follow(successor);
    }
}
