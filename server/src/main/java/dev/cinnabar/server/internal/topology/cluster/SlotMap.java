package dev.cinnabar.server.internal.topology.cluster;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The shards of a cluster, their slots, and the slots that are on their way to another. Immutable. */
public final class SlotMap {
    static final SlotMap EMPTY = new SlotMap(Map.of(), Map.of(), new String[HashSlots.COUNT], Map.of(), 0);

    /** The slots from {@code first} to {@code last}, both included. */
    record Range(int first, int last, Shard owner) {}

    private final Map<String, Shard> shards;
    private final Map<String, Long> epochs;
    private final String[] owners;
    private final Map<Integer, String> destinations;
    private final long epoch;

    private SlotMap(
            Map<String, Shard> shards,
            Map<String, Long> epochs,
            String[] owners,
            Map<Integer, String> destinations,
            long epoch) {
        this.shards = shards;
        this.epochs = epochs;
        this.owners = owners;
        this.destinations = destinations;
        this.epoch = epoch;
    }

    public List<Shard> shards() {
        return List.copyOf(shards.values());
    }

    public List<Node> nodes() {
        return shards.values().stream().flatMap(shard -> shard.nodes().stream()).toList();
    }

    public @Nullable Shard shardOf(Node node) {
        for (Shard shard : shards.values()) {
            if (shard.has(node)) {
                return shard;
            }
        }
        return null;
    }

    public Shard owner(int slot) {
        return requireNonNull(shards.get(owners[slot]));
    }

    /** Where the slot is moving to, if it is. */
    @Nullable
    Shard destination(int slot) {
        String id = destinations.get(slot);
        return id == null ? null : shards.get(id);
    }

    IntStream movingSlots() {
        return destinations.keySet().stream().mapToInt(Integer::intValue).sorted();
    }

    long epoch() {
        return epoch;
    }

    /** The epoch at which the shard last changed, or gained a slot. */
    long epochOf(Shard shard) {
        return requireNonNull(epochs.get(shard.id()));
    }

    List<Range> ranges() {
        List<Range> ranges = new ArrayList<>();
        int first = 0;
        for (int slot = 1; slot <= HashSlots.COUNT; slot++) {
            if (slot == HashSlots.COUNT || !owners[slot].equals(owners[first])) {
                ranges.add(new Range(first, slot - 1, owner(first)));
                first = slot;
            }
        }
        return ranges;
    }

    BitSet slotsOf(Shard shard) {
        BitSet slots = new BitSet();
        for (int slot = 0; slot < HashSlots.COUNT; slot++) {
            slots.set(slot, shard.id().equals(owners[slot]));
        }
        return slots;
    }

    /** Adds a shard, or replaces the one with its id. */
    SlotMap with(Shard shard) {
        Map<String, Shard> newShards = new LinkedHashMap<>(shards);
        newShards.put(shard.id(), shard);
        Map<String, Long> newEpochs = new HashMap<>(epochs);
        newEpochs.put(shard.id(), epoch + 1);
        return new SlotMap(newShards, newEpochs, owners, destinations, epoch + 1);
    }

    /** Drops a shard that has no slots. */
    SlotMap without(Shard shard) {
        Map<String, Shard> rest = new LinkedHashMap<>(shards);
        rest.remove(shard.id());
        return new SlotMap(rest, epochs, owners, destinations, epoch);
    }

    SlotMap moving(BitSet slots, Shard destination) {
        Map<Integer, String> newDestinations = new HashMap<>(destinations);
        slots.stream().forEach(slot -> newDestinations.put(slot, destination.id()));
        return new SlotMap(shards, epochs, owners, newDestinations, epoch);
    }

    SlotMap assigning(BitSet slots, Shard owner) {
        String[] newOwners = owners.clone();
        slots.stream().forEach(slot -> newOwners[slot] = owner.id());
        Map<Integer, String> stillMoving = new HashMap<>(destinations);
        stillMoving.keySet().removeIf(slots::get);
        return new SlotMap(shards, epochs, newOwners, stillMoving, epoch).with(owner);
    }
}
