package dev.cinnabar.server.internal.topology.cluster;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.ChannelKind;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.CommandObserver;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Transaction;
import dev.cinnabar.server.internal.engine.Wait;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One server's cluster mode: it sends requests for other nodes' keys there, and passes published messages on. */
final class ClusterNode implements Gate, CommandObserver {

    private static final CommandException CROSS_SLOT =
            new CommandException("CROSSSLOT Keys in request don't hash to the same slot");
    private static final CommandException TRY_AGAIN =
            new CommandException("TRYAGAIN Multiple keys request during rehashing of slot");
    private static final CommandException UNFORMED = new CommandException("CLUSTERDOWN Hash slot not served");
    private static final CommandException NOT_LOCAL =
            Errors.of("Attempted to access a non local key in a cluster node");

    private final Engine engine;
    private final Cluster cluster;
    private final Node self;
    private final Set<Session> asking = new HashSet<>();
    private SlotMap seen = SlotMap.EMPTY;

    ClusterNode(Engine engine, Cluster cluster, Node self) {
        this.engine = engine;
        this.cluster = cluster;
        this.self = self;
        engine.sessions().onRelease(asking::remove);
    }

    /** Throws Valkey's error for a server that is in no cluster. */
    static ClusterNode of(Engine engine) {
        if (engine.admission().gate(Stage.CLUSTER) instanceof ClusterNode node) {
            return node;
        }
        throw Errors.NO_CLUSTER;
    }

    Node self() {
        return self;
    }

    /** The slot map. It stays the same during a request, so that a script cannot lose its keys halfway. */
    SlotMap map() {
        if (engine.dispatcher().currentSession() == null) {
            seen = cluster.map();
        }
        return seen;
    }

    void allowNextRequest(Session session) {
        asking.add(session);
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        SlotMap map = map();
        if (session.isTrusted()) {
            return;
        }
        List<Transaction.Queued> requests = switch (command.id()) {
            case REPLICAOF, SLAVEOF -> throw Errors.of("REPLICAOF not allowed in cluster mode.");
            case FAILOVER -> throw Errors.of("FAILOVER not allowed in cluster mode.");
            default ->
                Transaction.isExec(command)
                        ? session.transaction().queue()
                        : List.of(new Transaction.Queued(command, args));
        };
        CommandException refusal = route(map, session, command, requests, flags);
        if (refusal != null) {
            throw session.caller() == null ? refusal : NOT_LOCAL;
        }
    }

    private @Nullable CommandException route(
            SlotMap map, Session session, Command command, List<Transaction.Queued> requests, int flags) {
        int slot = HashSlots.NONE;
        boolean toChannel = false;
        for (Transaction.Queued request : requests) {
            slot = HashSlots.common(slot, HashSlots.of(request.command(), request.args()));
            toChannel |= request.command().has(Flag.PUBSUB);
        }
        if (slot < 0) {
            return slot == HashSlots.NONE ? null : CROSS_SLOT;
        } else if (map.epoch() == 0) {
            return UNFORMED;
        }
        Shard owner = map.owner(slot);
        Shard destination = map.destination(slot);
        boolean replicaWillDo = !Flag.WRITE.isIn(flags) && (toChannel || readsFromReplicas(session.client()));
        if (serves(owner, replicaWillDo)) {
            boolean queues = session.transaction().isOpen() && !command.has(Flag.UNQUEUED);
            if (destination == null || toChannel || queues || command.id() == CommandId.MIGRATE) {
                return null;
            }
            MigratingKeys keys = new MigratingKeys(session, requests);
            return keys.changesDatabase || (keys.anyMissing && keys.anyPresent)
                    ? TRY_AGAIN
                    : keys.anyMissing ? redirection("ASK", slot, destination) : null;
        }
        if (destination != null && serves(destination, replicaWillDo)) {
            MigratingKeys keys = new MigratingKeys(session, requests);
            // A blocked request was admitted by ASKING when it came.
            boolean asked = asking.contains(session.client()) || session.currentWait() != null;
            if (keys.changesDatabase || (asked && !toChannel && keys.anyMissing && keys.names.size() > 1)) {
                return TRY_AGAIN;
            } else if (asked) {
                return null;
            }
        }
        return redirection("MOVED", slot, owner);
    }

    private static boolean readsFromReplicas(Session session) {
        return session.details().marks.contains(ClientFlag.READ_ONLY);
    }

    private boolean serves(Shard shard, boolean replicaWillDo) {
        return replicaWillDo ? shard.has(self) : shard.primary().equals(self);
    }

    private static CommandException redirection(String kind, int slot, Shard shard) {
        return new CommandException(kind + " " + slot + " " + shard.primary().address());
    }

    @Override
    public void ran(Session session, Command command, Args args, long nanos) {
        switch (command.id()) {
            case ASKING -> {
                return;
            }
            case PUBLISH -> forward(map().nodes(), args, false);
            case SPUBLISH -> forward(map().owner(HashSlots.of(args.at(1))).nodes(), args, true);
            default -> {}
        }
        refused(session);
    }

    /** ASKING lasts for one request, or for one transaction. */
    @Override
    public void refused(Session session) {
        if (!asking.isEmpty() && !session.transaction().isOpen()) {
            asking.remove(session);
        }
    }

    private void forward(List<Node> receivers, Args args, boolean toShard) {
        Bytes channel = args.at(1).copy();
        Bytes message = args.at(2).copy();
        Consumer<Engine> delivery = toShard
                ? other -> other.pubSub().publishToShard(channel, message)
                : other -> other.pubSub().publish(channel, message);
        receivers.stream().filter(node -> !node.equals(self)).forEach(node -> node.post(delivery));
    }

    /** Tells the clients that wait for keys or shard channels which this node has lost. */
    void dismissClients() {
        SlotMap map = map();
        for (Session session : engine.sessions().all()) {
            redirectIfBlocked(map, session);
            for (Bytes channel : List.copyOf(session.subscriptions().of(ChannelKind.SHARD))) {
                if (!map.owner(HashSlots.of(channel)).has(self)) {
                    engine.pubSub().unsubscribe(session, ChannelKind.SHARD, channel);
                    Reply push = session.push();
                    push.begin(Reply.Aggregate.PUSH, 3);
                    push.bulk("sunsubscribe");
                    push.bulk(channel);
                    push.integer(session.subscriptions().reportedCount(ChannelKind.SHARD));
                }
            }
        }
    }

    private void redirectIfBlocked(SlotMap map, Session session) {
        Wait wait = session.currentWait();
        if (wait == null || wait.keys().isEmpty()) {
            return;
        }
        int slot = HashSlots.of(wait.keys().get(0).key());
        Shard destination = map.destination(slot);
        boolean writes = requireNonNull(session.lastCommand()).has(Flag.WRITE);
        if (!serves(map.owner(slot), !writes && readsFromReplicas(session))
                && (destination == null || !serves(destination, false))) {
            String moved = redirection("MOVED", slot, map.owner(slot)).reply();
            engine.waits().answer(session, reply -> engine.dispatcher().error(reply, moved));
        }
    }
}
