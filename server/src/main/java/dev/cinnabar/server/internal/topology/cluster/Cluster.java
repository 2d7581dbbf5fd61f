package dev.cinnabar.server.internal.topology.cluster;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.ClusterSettings;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.topology.node.InternalClient;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/**
 * The slot map that a cluster's nodes share, and the changes to it. All nodes see a new map at the same moment, each from
 * its next request on. The caller makes one change at a time.
 */
public final class Cluster {
    private volatile SlotMap map = SlotMap.EMPTY;

    public SlotMap map() {
        return map;
    }

    /** Puts a server in cluster mode, before its features are installed. */
    public void install(Engine engine, Node node) {
        ClusterSettings.declare(engine.config());
        engine.setMode(Mode.CLUSTER);
        ClusterNode mode = new ClusterNode(engine, this, node);
        engine.admission().setGate(Gate.Stage.CLUSTER, mode);
        engine.dispatcher().observe(mode, true);
    }

    /** Divides the slots evenly among the first shards. */
    public void form(List<Shard> shards) {
        SlotMap formed = SlotMap.EMPTY;
        BitSet all = new BitSet();
        all.set(0, HashSlots.COUNT);
        for (int i = 0; i < shards.size(); i++) {
            formed = formed.assigning(share(all, i, shards.size()), shards.get(i));
        }
        map = formed;
        shards.forEach(Shard::awaitReplication);
    }

    private static BitSet share(BitSet slots, int index, int shares) {
        long from = Math.round((double) slots.cardinality() * index / shares);
        long to = Math.round((double) slots.cardinality() * (index + 1) / shares);
        BitSet share = new BitSet();
        slots.stream().skip(from).limit(to - from).forEach(share::set);
        return share;
    }

    /** The new primary gets the cluster's functions, as it would from {@code valkey-cli --cluster add-node}. */
    public void addPrimary(Node node) {
        map.shards().stream()
                .map(Shard::primary)
                .filter(Node::isUp)
                .findFirst()
                .ifPresent(model -> model.run(from -> {
                    Bytes functions = new InternalClient(from).callSubcommand(Args.of("function", "dump"));
                    Args restore = Args.of(List.of(Bytes.of("function"), Bytes.of("restore"), functions));
                    node.run(to -> new InternalClient(to).callSubcommand(restore));
                }));
        map = map.with(new Shard(node));
    }

    public void addReplica(Shard shard, Node node) {
        Shard grown = shard.with(node);
        grown.awaitReplication();
        map = map.with(grown);
    }

    public void removeReplica(Shard shard, Node node) {
        map = map.with(shard.without(node));
    }

    /** Divides the shard's slots among the others first. */
    public void remove(Shard shard) {
        List<Shard> heirs =
                map.shards().stream().filter(other -> !other.equals(shard)).toList();
        if (heirs.isEmpty()) {
            throw new IllegalStateException("The last primary can't be removed");
        }
        map.movingSlots()
                .filter(slot -> shard.equals(map.owner(slot)) || shard.equals(map.destination(slot)))
                .forEach(slot -> {
                    throw halfMoved(slot);
                });
        BitSet slots = map.slotsOf(shard);
        for (int i = 0; i < heirs.size(); i++) {
            move(share(slots, i, heirs.size()), heirs.get(i));
        }
        map = map.without(shard);
    }

    /** As in a real cluster, {@code replica-priority} plays no part. */
    public Shard failOver(Shard shard) {
        return shard.failOver(replica -> 1, after -> {
            map = map.with(after);
            dismissClients(after);
        });
    }

    /** Each source moves its keys and hands its slots over between two requests, so its clients see only MOVED. */
    public void move(BitSet slots, Shard target) {
        slots.stream().forEach(slot -> requireFreeFor(slot, target));
        for (Shard source : map.shards()) {
            BitSet leaving = map.slotsOf(source);
            leaving.and(slots);
            if (!leaving.isEmpty() && !source.equals(target)) {
                source.primary().run(engine -> {
                    map = map.moving(leaving, target); // if the target closes, the map still says where each key is
                    new KeyMover(engine, target.primary()).move(key -> leaving.get(HashSlots.of(key)));
                    map = map.assigning(leaving, target);
                });
                dismissClients(source);
            }
        }
    }

    /** Starts to move a slot, and stops when {@code keys} have moved. */
    public void beginMove(int slot, Shard target, Set<Bytes> keys) {
        if (map.owner(slot).equals(target)) {
            throw new IllegalArgumentException(target.primary().address() + " has slot " + slot + " already");
        }
        requireFreeFor(slot, target);
        BitSet slots = new BitSet();
        slots.set(slot);
        map.owner(slot).primary().run(engine -> {
            map = map.moving(slots, target);
            new KeyMover(engine, target.primary()).move(keys::contains);
        });
    }

    private void requireFreeFor(int slot, Shard target) {
        Shard destination = map.destination(slot);
        if (destination != null && !destination.equals(target)) {
            throw halfMoved(slot);
        } else if (!target.primary().isUp()) {
            throw new IllegalStateException("The server at " + target.primary().address() + " is closed");
        }
    }

    private static IllegalStateException halfMoved(int slot) {
        return new IllegalStateException("Slot " + slot + " is half moved: finish that move first");
    }

    private static void dismissClients(Shard shard) {
        for (Node node : shard.nodes()) {
            node.runIfUp(engine -> ClusterNode.of(engine).dismissClients());
        }
    }
}
